//! Arrow's types to ours. `arrow_cast` takes a tenth of the build to optimise, so it is built plainly
//! and gets only the rarer types.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, downcast_integer_array};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, Schema, TimeUnit};
use lscover_columns::{Column, Kind};
use serde_json::Value;

use crate::column::decoder::Decoder;
use crate::column::field::{Declared, Reading};

/// The type of each column, if it has one, and the columns of the index. Parquet keeps neither an
/// index nor a category of numbers, so pandas notes them beside the schema.
pub(crate) fn declared(schema: &Schema) -> (Vec<Option<Declared>>, Vec<usize>) {
    let pandas = schema.metadata().get("pandas").and_then(|json| serde_json::from_str(json).ok());
    let pandas: Value = pandas.unwrap_or_default();
    let listed = |key: &str| pandas[key].as_array().into_iter().flatten();
    let position = |name: &Value| schema.index_of(name.as_str()?).ok();
    let mut types: Vec<_> =
        schema.fields().iter().map(|field| sort_of(field.data_type())).collect();
    let categories = listed("columns").filter(|column| column["pandas_type"] == "categorical");
    for column in categories.filter_map(|column| position(&column["field_name"])) {
        types[column] = Some(Declared::Category);
    }
    (types, listed("index_columns").filter_map(position).collect())
}

fn sort_of(data_type: &DataType) -> Option<Declared> {
    use DataType::*;
    Some(match data_type {
        Null => return None,
        Boolean | Dictionary(..) => Declared::Category,
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => {
            Declared::String
        }
        Date32 | Date64 | Timestamp(..) | Time32(_) | Time64(_) => Declared::Time,
        Duration(_) => Declared::Number,
        other if other.is_numeric() => Declared::Number,
        _ => Declared::Unusable,
    })
}

/// Gives `decoder` one column of its part.
pub(crate) fn decode(
    array: &ArrayRef,
    field: usize,
    reading: Reading,
    decoder: &mut Decoder<'_>,
) -> Result<(), ArrowError> {
    if let Some(labels) = labels(array) {
        labels
            .iter()
            .enumerate()
            .for_each(|(row, label)| decoder.text(row, field, label.as_bytes()));
        return Ok(());
    }
    let array = &match array.data_type() {
        DataType::Dictionary(_, values) => cast(array, values)?,
        _ => array.clone(),
    };
    let (sort, rows) = (sort_of(array.data_type()), 0..array.len());
    let cells = |numbers: Float64Array| {
        rows.clone()
            .map(move |row| if numbers.is_null(row) { f64::NAN } else { numbers.value(row) })
    };
    match (sort, reading) {
        (Some(Declared::Number), Reading::Numbers(_))
        | (Some(Declared::Time), Reading::Times { .. }) => {
            decoder.stored(field, cells(numbers(array)?));
        }
        // As labels, these are spelt as a data frame's are. Long ids need all their digits.
        (Some(sort @ (Declared::Time | Declared::Number)), _) if !is_exact(array.data_type()) => {
            let column =
                Column::new("", if sort == Declared::Time { Kind::Time } else { Kind::Number });
            for (row, cell) in cells(numbers(array)?).enumerate() {
                decoder.text(row, field, column.show(cell + 0.0).as_bytes());
            }
        }
        _ => {
            let (array, options) = (as_text(array)?, FormatOptions::new());
            let (formatter, mut text) = (ArrayFormatter::try_new(&array, &options)?, String::new());
            for row in rows {
                text.clear();
                formatter.value(row).write(&mut text)?;
                let is_nan = sort == Some(Declared::Number) && text == "NaN";
                decoder.text(row, field, if is_nan { b"" } else { text.as_bytes() });
            }
        }
    }
    Ok(())
}

/// The cells of a column of text or booleans, or of a dictionary of those. A null is empty.
fn labels(array: &dyn Array) -> Option<Vec<&str>> {
    Some(match array.data_type() {
        DataType::Boolean => {
            let word = |truth: bool| if truth { "true" } else { "false" };
            array.as_boolean().iter().map(|cell| cell.map_or("", word)).collect()
        }
        DataType::Utf8 => array.as_string::<i32>().iter().map(Option::unwrap_or_default).collect(),
        DataType::LargeUtf8 => {
            array.as_string::<i64>().iter().map(Option::unwrap_or_default).collect()
        }
        DataType::Utf8View => {
            array.as_string_view().iter().map(Option::unwrap_or_default).collect()
        }
        _ => {
            let dictionary = array.as_any_dictionary_opt()?;
            // A part of a file may share a dictionary that is far longer than itself.
            let is_short = (1..=array.len()).contains(&dictionary.values().len());
            let values = is_short.then(|| labels(dictionary.values()))??;
            let label =
                |(row, key): (usize, usize)| if array.is_null(row) { "" } else { values[key] };
            dictionary.normalized_keys().into_iter().enumerate().map(label).collect()
        }
    })
}

/// Whether Arrow spells a number better than its nearest `f64` would be spelt.
fn is_exact(data_type: &DataType) -> bool {
    data_type.is_numeric() && *data_type != DataType::Float64
}

/// Numbers as they are, and times and durations in seconds.
fn numbers(array: &ArrayRef) -> Result<Float64Array, ArrowError> {
    use DataType::*;
    let (ticks, per_second) = match array.data_type() {
        Date32 => (cast(array, &Date64)?, 1e3),
        Date64 => (array.clone(), 1e3),
        Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => {
            let per_second = match unit {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            };
            (array.clone(), per_second)
        }
        Float32 => return Ok(array.as_primitive::<Float32Type>().unary(f64::from)),
        _ => {
            return Ok(downcast_integer_array!(
                array => array.unary(|whole| whole as f64),
                _ => cast(array, &Float64)?.as_primitive::<Float64Type>().clone()
            ));
        }
    };
    let ticks = cast(&ticks, &Int64)?;
    Ok(ticks.as_primitive::<Int64Type>().unary(|ticks| ticks as f64 / per_second))
}

/// Old writers store text as bytes. Those that are no text are shown with escapes.
fn as_text(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    use DataType::*;
    if !matches!(array.data_type(), Binary | LargeBinary | BinaryView | FixedSizeBinary(_)) {
        return Ok(array.clone());
    }
    let show = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.escape_ascii().to_string(),
    };
    let bytes = cast(array, &LargeBinary)?;
    let text: arrow_array::LargeStringArray =
        bytes.as_binary::<i64>().iter().map(|cell| cell.map(show)).collect();
    Ok(std::sync::Arc::new(text))
}
