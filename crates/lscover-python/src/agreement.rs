//! The steps by which a cluster's partitions agree on the design of a table.

use lscover::predictor::cluster::Part;
use lscover_model::Plan;
use lscover_model::assessment::Account;
use lscover_model::cluster::{Blueprint, Ranges, Roll, Sample, Share};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::bytes::{decode, encode};
use crate::failure::Result;
use crate::frame::{Columns, names};
use crate::model::{Engine, Model};
use crate::options::Keywords;
use crate::threads::{progress, run};

type Bytes = Vec<u8>;

/// What no partition sent is empty.
fn or_default<T: DeserializeOwned + Default>(message: Option<Bytes>) -> Result<T> {
    message.map_or_else(|| Ok(T::default()), |message| decode(&message))
}

fn decode_all<T: DeserializeOwned>(messages: &[Bytes]) -> Result<Vec<T>> {
    messages.iter().map(|message| decode(message)).collect()
}

#[pyfunction]
pub fn tallies(py: Python<'_>, keywords: Keywords, columns: Columns) -> Result<Bytes> {
    run(py, false, move || {
        keywords.plan(&columns.0).and_then(|(plan, table)| encode(&plan.tallies(table)?))
    })
}

#[pyfunction]
pub fn roll(py: Python<'_>, keywords: Keywords, columns: Columns, verdict: Bytes) -> Result<Bytes> {
    run(py, false, move || {
        let (plan, table) = keywords.plan(&columns.0)?;
        encode(&plan.roll(table, &decode(&verdict)?)?)
    })
}

#[pyfunction]
pub fn sample(
    py: Python<'_>,
    keywords: Keywords,
    columns: Columns,
    verdict: Bytes,
    share: Bytes,
) -> Result<Bytes> {
    run(py, false, move || {
        let (plan, table) = keywords.plan(&columns.0)?;
        encode(&plan.sample(table, &decode(&verdict)?, &decode(&share)?)?)
    })
}

/// The steps that are taken in one place.
#[pyclass(frozen, module = "lscover._native")]
pub struct Agreement(Plan);

/// The design, until it has been fitted.
#[pyclass(frozen, module = "lscover._native")]
pub struct Agreed(Plan, Blueprint, Account);

#[pymethods]
impl Agreement {
    #[new]
    fn new(keywords: Keywords, header: Vec<String>) -> Result<Self> {
        Ok(Self(Plan::new(&keywords.options()?, &names(header))?))
    }

    fn needs_verdict(&self) -> bool {
        self.0.needs_verdict()
    }

    fn has_pilot(&self) -> bool {
        self.0.has_pilot()
    }

    fn verdict(&self, tallies: Vec<Bytes>) -> Result<Bytes> {
        encode(&self.0.verdict(decode_all(&tallies)?)?)
    }

    /// Each partition's share, and whether it must send a sample.
    fn shares(&self, py: Python<'_>, rolls: Vec<Bytes>) -> Result<Vec<(Bytes, bool)>> {
        let plan = self.0.clone();
        run(py, false, move || {
            let shares = plan.shares(&decode_all(&rolls)?)?;
            shares.iter().map(|share| Ok((encode(share)?, share.is_sampled()))).collect()
        })
    }

    /// The design, its blueprint, and the shares as they now are.
    fn settle(
        &self,
        py: Python<'_>,
        verdict: Bytes,
        rolls: Vec<Bytes>,
        shares: Vec<Bytes>,
        samples: Vec<Option<Bytes>>,
    ) -> Result<(Agreed, Bytes, Vec<Bytes>)> {
        let plan = self.0.clone();
        run(py, false, move || {
            let (rolls, mut shares) = (decode_all::<Roll>(&rolls)?, decode_all::<Share>(&shares)?);
            let samples = samples.into_iter().map(or_default).collect::<Result<Vec<Sample>>>()?;
            let (blueprint, account) =
                plan.blueprint(decode(&verdict)?, &rolls, &mut shares, &samples, &progress())?;
            let (bytes, shares) =
                (encode(&blueprint)?, shares.iter().map(encode).collect::<Result<_>>()?);
            Ok((Agreed(plan, blueprint, account), bytes, shares))
        })
    }
}

#[pymethods]
impl Agreed {
    /// The model of the merged factors.
    fn solve(&self, py: Python<'_>, factor: Bytes) -> Result<Model> {
        let (plan, blueprint, account) = (self.0.clone(), self.1.clone(), self.2.clone());
        run(py, false, move || {
            let (part, ranges): (Part, Ranges) = decode(&factor)?;
            Ok(Engine::Table(Box::new(plan.assemble(blueprint, account, part, ranges)?), None)
                .into())
        })
    }
}
