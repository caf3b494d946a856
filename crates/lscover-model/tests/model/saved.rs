//! Saved models give the same ends, and no file makes loading or answering panic.

use lscover::predictor::Per;
use lscover::{Level, Side};
use lscover_model::{Fitted, Missing, Options, Ridge};
use rand::{Rng, SeedableRng};

use crate::support::*;

fn sample() -> Data {
    let (x, noise) = (normal(0, 150), normal(1, 150));
    Data::new(150)
        .number("y", |row| (x[row] + 0.5 * noise[row]).exp())
        .number("x", |row| if row % 11 == 0 { f64::NAN } else { x[row] })
        .number("w", |row| 1.0 + (row % 4) as f64)
        .label("c", |row| ["a", "b"][row % 2].into())
        .label("g", |row| format!("secret{}", row / 3))
}

fn models() -> Vec<Fitted> {
    let (plain, name) =
        (at(0.8, formula("log(y) ~ poly(x, 2) * c")), |name: &str| Some(name.to_owned()));
    let all = [
        Options { missing: Some(Missing::Keep), by: name("c"), weight: name("w"), ..plain.clone() },
        Options {
            side: Side::Lower,
            ridge: Ridge::Auto,
            ..at(0.8, formula("y ~ s(x) + bs(w, knots=2) + c"))
        },
        Options { confidence: Some(Level::USUAL), ..plain.clone() },
        Options { group: name("g"), ..plain.clone() },
        Options { group: name("g"), per: Per::Row, ..plain.clone() },
        Options { learn: true, ..plain },
    ];
    all.iter().map(|options| sample().fit(options).unwrap()).collect()
}

fn bytes(fitted: &Fitted) -> Vec<u8> {
    fitted.save(fitted.levels(), &fitted.usual_sides(), &fitted.summary().unwrap()).unwrap()
}

#[test]
fn a_saved_model_gives_the_same_ends_and_report_and_lists_no_group() {
    for fitted in models() {
        let (file, new) = (bytes(&fitted), sample().frame());
        let loaded = Fitted::load(&file).unwrap();
        assert_eq!(ends(&loaded, &new), ends(&fitted, &new));
        assert_eq!(loaded.summary().unwrap(), fitted.summary().unwrap());
        assert!(!file.windows(6).any(|word| word == b"secret"));
        assert!(loaded.check(None).is_err());
    }
}

/// The files hold `models()` as release 0.2.0 saved them, and must never be written again.
#[test]
fn models_of_format_1_give_the_ends_that_they_gave() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/model/format-1");
    let new = sample().some(&[1, 2, 3, 4]);
    let recorded = std::fs::read_to_string(folder.join("ends.txt")).unwrap();
    assert_eq!(recorded.lines().count(), 6);
    for (index, line) in recorded.lines().enumerate() {
        let file = std::fs::read(folder.join(format!("{index}.lscover"))).unwrap();
        let expected: Vec<f64> = line.split(' ').map(|end| end.parse().unwrap()).collect();
        assert_close(&ends(&Fitted::load(&file).unwrap(), &new).concat(), &expected);
    }
}

#[test]
fn a_damaged_file_is_refused() {
    let file = bytes(&models()[0]);
    for at in 0..file.len() {
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(Fitted::load(&flipped).is_err() && Fitted::load(&file[..at]).is_err());
    }
    assert!(
        refusal(Fitted::load(&resealed(&file, 8, 2)))
            .contains("format 2, which needs a later release")
    );
}

/// The file with one byte changed, and its checksum made to match.
fn resealed(file: &[u8], at: usize, byte: u8) -> Vec<u8> {
    let mut changed = file[..file.len() - 4].to_vec();
    changed[at] = byte;
    changed.extend(crc32fast::hash(&changed).to_le_bytes());
    changed
}

#[test]
fn no_contents_under_a_right_checksum_cause_a_panic() {
    let (new, mut loaded) = (sample().some(&[0, 1, 2]), 0);
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    for fitted in models() {
        let file = fitted.save(fitted.levels(), &[fitted.side()], "").unwrap();
        // Small whole numbers are the positions and counts on which the rest depends.
        let counts: Vec<usize> = (12..file.len() - 4)
            .filter(|&at| file[at] < 24 && file[at - 1].is_ascii_lowercase())
            .collect();
        for case in 0..1500 {
            let (at, byte) = match case % 2 {
                0 => (counts[random.random_range(0..counts.len())], random.random_range(0..24)),
                _ => (random.random_range(12..file.len() - 4), random.random()),
            };
            if let Ok(model) = Fitted::load(&resealed(&file, at, byte)) {
                loaded += usize::from(model.predict(&new, &model.question()).is_ok());
            }
        }
    }
    assert!(loaded > 500, "only {loaded} changed files were answered from");
}
