//! What a formula means. The Python tests compare its fits with those of formulaic.

use lscover_model::{Fitted, Options, Ridge};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::*;

fn sample(rows: usize) -> Data {
    let (a, b, noise) = (normal(1, rows), normal(2, rows), normal(3, rows));
    Data::new(rows)
        .number("y", |row| (1.0 + a[row].sin() + 0.3 * noise[row]).exp())
        .number("a", |row| a[row])
        .number("b 2", |row| b[row].exp())
        .label("c", |row| ["u", "v", "w"][row % 3].into())
}

#[test]
fn operators_give_the_terms_of_r() {
    let cases: [(&str, &[&str]); 8] = [
        ("y ~ .", &["a", "b 2", "c=v", "c=w"]),
        ("y ~ . - a - 1", &["b 2", "c=u", "c=v", "c=w"]),
        ("y ~ 0 + a:c", &["a:c=u", "a:c=v", "a:c=w"]),
        ("y ~ a * c", &["a", "c=v", "c=w", "a:c=v", "a:c=w"]),
        ("y ~ c / a", &["c=v", "c=w", "c=u:a", "c=v:a", "c=w:a"]),
        ("y ~ (a + `b 2`)^2 + A", &["a", "b 2", "a:b 2"]),
        ("y ~ poly(a, 2) + I(a > 0)", &["poly(a, 2)[1]", "poly(a, 2)[2]", "I(a > 0)"]),
        ("y ~ 1", &[]),
    ];
    for (text, terms) in cases {
        assert_eq!(sample(40).fit(&formula(text)).unwrap().terms(), terms, "{text}");
    }
}

#[test]
fn curves_span_what_their_plain_forms_do_even_beyond_the_rows() {
    let truncated = "I((a > 0) * a^3) + I((a > 0.5) * (a - 0.5)^3)";
    let hinge =
        |knot: f64| format!("((a > {knot}) * (a - {knot})^3 - (a > 1) * (a - 1)^3) / (1 - {knot})");
    let pairs = [
        ("poly(a, 3)".to_owned(), "a + I(a**2) + {a^3}".to_owned()),
        ("bs(a, knots=[0, 0.5])".into(), format!("poly(a, 3, raw=True) + {truncated}")),
        (
            "ns(a, knots=c(0), Boundary.knots=c(-1, 1))".into(),
            format!("a + I({} - {})", hinge(-1.0), hinge(0.0)),
        ),
    ];
    let new = Data::new(9).number("a", |row| row as f64 - 4.0).frame();
    for (curve, plain) in pairs {
        let [own, expected] = [curve, plain]
            .map(|terms| ends(&sample(80).fit(&formula(&format!("y ~ {terms}"))).unwrap(), &new));
        assert_close(&own.concat(), &expected.concat());
    }
}

#[test]
fn a_transformed_response_is_answered_in_its_own_units() {
    let (data, y) = (sample(60), sample(60).column("y"));
    type Map = fn(f64) -> f64;
    let maps: [(&str, Map, Map); 3] = [
        ("log(y)", f64::ln, f64::exp),
        ("sqrt(y)", f64::sqrt, |z| z.max(0.0).powi(2)),
        ("log(2 * y + 1)", |y| (2.0 * y + 1.0).ln(), |z| (z.exp() - 1.0) / 2.0),
    ];
    for (response, forward, back) in maps {
        let mapped =
            data.clone().number("z", |row| forward(y[row])).fit(&formula("z ~ a")).unwrap();
        let expected: Vec<f64> =
            ends(&mapped, &data.frame()).concat().into_iter().map(back).collect();
        let fitted = data.fit(&formula(&format!("{response} ~ a"))).unwrap();
        assert_close(&ends(&fitted, &data.frame()).concat(), &expected);
    }
    let fitted = data.fit(&formula("log(y) ~ a")).unwrap();
    let factor = fitted.predictor().threshold(fitted.levels()[0]).unwrap().value().sqrt().exp();
    let sentence =
        format!("the next y is within a factor of {}", (1000.0 * factor).ceil() / 1000.0);
    assert!(fitted.summary().unwrap().contains(&sentence));
}

#[test]
fn a_mistake_is_pointed_at() {
    let cases = [
        ("y ~ a + cc", "did you mean \"c\"?\n  y ~ a + cc\n          ^^"),
        ("y ~ log(a", "expected `,` or `)`\n  y ~ log(a\n           ^"),
        ("y ~ b 2", "needs `backticks`"),
        ("y a", "expected `~`"),
        ("y ~ a^2", "for a power write I(x^2)"),
        ("y ~ tan(a)", "\"tan\" is no function here"),
        ("y ~ bs(a, df=5)", "write s(x)"),
        ("y ~ ns(a, knots=0)", "Boundary.knots"),
        ("abs(y) ~ a", "an increasing function"),
        ("y ~ log(y)", "cannot be a feature too"),
        ("y ~ poly(a, 2) - 1", "takes its scale from the rows"),
        ("y ~ poly(I(a > 0), 2)", "more different values"),
        ("y ~ log(c)", "row 0: expected a number in column \"c\", found \"u\""),
    ];
    for (text, message) in cases {
        let found = refusal(sample(40).fit(&formula(text)));
        assert!(found.contains(message), "{text}: {found}");
    }
    let ridged = Options { ridge: Ridge::Fixed(1.0), ..formula("y ~ poly(a, 2)") };
    assert!(refusal(sample(40).fit(&ridged)).contains("takes its scale from the rows"));
    let zero =
        sample(40).number("x", |row| if row == 7 { f64::NAN } else { (row as f64 - 30.0).abs() });
    assert_eq!(
        refusal(zero.fit(&formula("y ~ log(x)"))),
        "row 30: log(x) has no finite value at x = 0"
    );
    assert!(
        refusal(zero.fit(&formula(&format!("y ~ {}a", "(".repeat(100_000))))).contains("nesting")
    );
}

/// `LSCOVER_FUZZ_CASES` sets how many are tried.
#[test]
fn fuzzed_formulas_are_fitted_or_refused_and_never_panic() {
    let pieces: Vec<&str> =
        "a c `b 2` . 0 1 2 -1 1e9 + + + - : * ^ ** / ( ) ) [ ] { } , = > ~ ` ' é log( sqrt( exp( \
        I( C( Q( s( poly( poly(a,2) bs( bs(a,knots=[0]) ns( knots= degree= raw=T c( y"
            .split(' ')
            .collect();
    let cases = std::env::var("LSCOVER_FUZZ_CASES").map_or(100_000, |cases| cases.parse().unwrap());
    let (frame, mut accepted) = (sample(30).frame(), 0);
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    for case in 0..cases {
        let start = ["y ~ ", "log(y) ~ a +", ""][case % 3];
        let rest: String =
            (0..random.random_range(1..9)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        let options = formula(&format!("{start}{rest}"));
        let outcome = std::panic::catch_unwind(|| match Fitted::new(&options, &frame) {
            Ok(fitted) => fitted.predict(&frame, &fitted.question()).is_ok(),
            Err(error) => error.to_string().is_empty(),
        });
        accepted += usize::from(outcome.unwrap_or_else(|_| panic!("{:?}", options.formula)));
    }
    assert!(accepted > cases / 200, "only {accepted} formulas were fitted");
}
