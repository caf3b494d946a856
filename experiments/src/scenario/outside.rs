//! Observations that an outside program draws.

use anyhow::Result;
use lscover_table::CsvText;

use super::source::{Form, Sample};
use crate::program::Program;

pub struct Outside {
    pub program: Program,
    /// The scenario's parameters, each as `name=value`.
    pub arguments: Vec<String>,
}

impl Outside {
    pub fn form(&self) -> Form {
        Form {
            exchangeable: self.program.exchangeable.unwrap_or(true),
            may_have_lone_rows: true,
            ..Form::rows_of(self.program.features.map_or(0, |count| count.0))
        }
    }

    /// Fills one sample for each replicate and its seed.
    pub fn draw(
        &self,
        replicates: impl Iterator<Item = (u64, u32)>,
        (fitted, fresh): (usize, usize),
        samples: &mut [Sample],
    ) -> Result<()> {
        let mut request = CsvText::with_header(["replicate", "seed", "fitted", "fresh"]);
        for (replicate, seed) in replicates {
            request
                .count(replicate as usize)
                .count(seed as usize)
                .count(fitted)
                .count(fresh)
                .end_row();
        }
        let (rows, features) = (fitted + fresh, self.form().features);
        let shape = (rows * samples.len(), features + 2);
        self.program.ask(&self.arguments, request.as_bytes(), shape, |answer| {
            let column = |name: &str| answer.numbers(name, "a finite number", f64::is_finite);
            let x: Vec<_> =
                (1..=features).map(|j| column(&format!("x{j}"))).collect::<Result<_>>()?;
            let (y, spreads) =
                (column("y")?, answer.has("spread").then(|| column("spread")).transpose()?);
            for (index, sample) in samples.iter_mut().enumerate() {
                for row in index * rows..(index + 1) * rows {
                    sample.x.extend(x.iter().map(|column| column[row]));
                    sample.y.push(y[row]);
                    sample.spreads.extend(spreads.as_ref().map(|spreads| spreads[row]));
                }
            }
            Ok(())
        })
    }
}
