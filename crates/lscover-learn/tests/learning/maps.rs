//! The map of the response.

use lscover_learn::ResponseMap;
use ndarray::Array1;

use crate::support::{Table, noise, normal};

/// The map that is chosen when the response is `link` of a line plus noise, and those responses.
fn chosen(link: impl Fn(f64) -> f64) -> (ResponseMap, Array1<f64>) {
    let x = normal(400, 1, 1);
    let table = Table::numeric(x.clone(), (&x.column(0) + 0.5 * noise(400, 2)).mapv(link));
    (table.learn(400).response().clone(), table.y)
}

#[test]
fn every_map_increases_keeps_infinities_and_comes_back() {
    let links: [fn(f64) -> f64; 6] =
        [|z| z, f64::exp, |z| -z.exp(), |z| z.max(0.0), |z| 1e9 + z.round(), |z| 1e-200 * z.exp()];
    for link in links {
        let (map, y) = chosen(link);
        let range = y.fold(f64::MIN, |a, &b| a.max(b)) - y.fold(f64::MAX, |a, &b| a.min(b));
        let far = [-1e12, -1e3, -2.0, 2.0, 1e3, 1e12].map(|ranges| y[0] + ranges * range);
        let mut values: Vec<f64> = y.iter().copied().chain(far).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        assert!(values.is_sorted_by(|&a, &b| map.forward(a) < map.forward(b)));
        for value in values {
            let z = map.forward(value);
            assert!((map.back(z) - value).abs() <= 1e-11 * (range + value.abs()), "{value}");
            let [lower, upper] = map.outward(z, z).map(|end| map.back(end));
            assert!(lower <= value && value <= upper, "{value} is not in {lower} to {upper}");
        }
        for end in [f64::NEG_INFINITY, f64::INFINITY] {
            assert_eq!([map.forward(end), map.back(end)], [end; 2]);
            assert_eq!(map.outward(end, end), [end; 2]);
        }
        assert!(map.forward(f64::MAX).is_finite() && map.forward(f64::MIN).is_finite());
    }
}

#[test]
fn the_map_undoes_skew_in_either_direction() {
    assert!(chosen(f64::exp).0.describe("price").starts_with("log(price"));
    assert!(chosen(|z| -z.exp()).0.describe("debt").starts_with("-log("));
}

#[test]
fn intervals_barely_pass_a_value_at_which_responses_pile_up() {
    let (map, _) = chosen(|z| z.max(0.0));
    let below = map.back(map.forward(0.0) - 1.0);
    assert!((-0.05..0.0).contains(&below), "{below}");
}
