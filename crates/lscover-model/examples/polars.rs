//! Intervals for a polars data frame: `cargo run -p lscover-model --features polars --example polars`.

use lscover_model::{Fitted, Frame, Options};
use polars_core::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sizes = 1..=60;
    let flats = polars_core::df! {
        "size" => sizes.clone().collect::<Vec<i32>>(),
        "city" => ["Lyon", "Nice"].repeat(30),
        "has_lift" => [Some(true), Some(false), Some(false), Some(true), None].repeat(12),
        "price" => sizes.map(|size| f64::from(size * (20 + size % 3))).collect::<Vec<_>>(),
    }?;
    let formula = "log(price) ~ log(size) + city + has_lift";
    let options = Options { formula: Some(formula.into()), ..Options::default() };
    let fitted = Fitted::new(&options, &Frame::try_from(&flats)?)?;
    print!("{}", fitted.summary()?);
    assert_eq!(fitted.terms(), ["log(size)", "city=Nice", "has_lift=true"]);
    assert_eq!(fitted.account()?.incomplete_rows, 12);

    let mut new: DataFrame =
        polars_core::df! { "size" => [30], "city" => ["Nice"], "has_lift" => [true] }?;
    let answers = fitted.predict(&Frame::try_from(&new)?, &fitted.question())?;
    for name in ["lower", "upper"] {
        let ends = answers.numbers(name).ok_or("expected a column of ends")?;
        assert!((550.0..700.0).contains(&ends[0]));
        new.with_column(Column::new(name.into(), ends))?;
    }
    Ok(())
}
