//! A polars data frame as a [`Frame`]. It needs the feature `polars`.

use polars_core::prelude::{DataFrame, DataType, PolarsResult, Series, TimeUnit};

use crate::frame::coded;
use crate::{Column, Error, Frame, Kind, Result};

/// Copies the columns, with the types that a Parquet file of them would have: booleans and enums
/// are categories, a duration is its seconds, and a null or an empty string is missing.
///
/// Fails on a column that is neither numbers, times nor text, such as one of lists.
impl TryFrom<&DataFrame> for Frame {
    type Error = Error;

    fn try_from(data: &DataFrame) -> Result<Self> {
        data.materialized_column_iter().try_fold(Self::with_rows(data.height()), |frame, series| {
            let (column, cells) = convert(series).map_err(|_| Error::Cell {
                place: "the data frame".into(),
                column: series.name().to_string(),
                expected: "numbers, times or text",
                found: series.dtype().to_string(),
            })?;
            frame.with(column, cells)
        })
    }
}

fn convert(series: &Series) -> PolarsResult<(Column, Vec<f64>)> {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::Milliseconds => 1e3,
        TimeUnit::Microseconds => 1e6,
        TimeUnit::Nanoseconds => 1e9,
    };
    let numbers = |kind: Kind, of: &Series, scale: &dyn Fn(f64) -> f64| {
        let floats = of.cast(&DataType::Float64)?;
        let cells = floats.f64()?.iter().map(|cell| cell.map_or(f64::NAN, scale)).collect();
        Ok((Column::new(series.name().as_str(), kind), cells))
    };
    let ticks = || series.to_physical_repr();
    match series.dtype() {
        DataType::Date => numbers(Kind::Time, &ticks(), &|days| days * 86_400.0),
        DataType::Time => numbers(Kind::Time, &ticks(), &|nanoseconds| nanoseconds / 1e9),
        DataType::Datetime(unit, _) => numbers(Kind::Time, &ticks(), &|t| t / per_second(unit)),
        DataType::Duration(unit) => numbers(Kind::Number, &ticks(), &|t| t / per_second(unit)),
        own if own.is_primitive_numeric() || own.is_decimal() || own.is_null() => {
            numbers(Kind::Number, series, &|number| number)
        }
        own => {
            let text = series.cast(&DataType::String)?;
            let (column, codes) = coded(series.name(), text.str()?.iter(), str::to_owned);
            Ok((Column { is_declared_category: !own.is_string(), ..column }, codes))
        }
    }
}
