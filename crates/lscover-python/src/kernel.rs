//! Kernel-density conformal sets and bands.

use std::sync::Arc;

use lscover::Level;
use lscover::ndarray::{Array1, Ix1, Ix2, IxDyn, arr0};
use lscover_baselines::{Bandwidth, Error, Kernel, Region, Validity};
use numpy::{IntoPyArray, PyArray1, PyArrayDyn};
use pyo3::prelude::*;

use crate::arrays::{Held, Vector};
use crate::failure::{Failure, Result};
use crate::threads::run;

/// For each row, its disjoint intervals in order.
pub type Slices = Vec<Vec<(f64, f64)>>;

#[pyclass(frozen, module = "lscover._native")]
pub struct KernelSet(Arc<lscover_baselines::KernelSet>);

#[pyclass(frozen, module = "lscover._native")]
pub struct KernelBand(Arc<lscover_baselines::KernelBand>);

fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| *known == name).map(|&(_, choice)| choice);
    found.ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| known).collect();
        Failure::Other(format!("expected a {what} among {names:?}, found {name:?}"))
    })
}

fn region(name: &str) -> Result<Region> {
    let regions = [("exact", Region::Exact), ("inner", Region::Inner), ("outer", Region::Outer)];
    choose("region", name, &regions)
}

fn kernel(name: &str) -> Result<Kernel> {
    choose(
        "kernel",
        name,
        &[("gaussian", Kernel::Gaussian), ("epanechnikov", Kernel::Epanechnikov)],
    )
}

fn bandwidth(array: &Held<IxDyn>) -> Result<Bandwidth> {
    let array = array.view();
    Ok(match array.ndim() {
        0 => Bandwidth::Scalar(array.sum()),
        1 => Bandwidth::PerAxis(array.iter().copied().collect()),
        _ => Bandwidth::Matrix(
            array.into_dimensionality::<Ix2>().or(Err(Error::Bandwidth))?.to_owned(),
        ),
    })
}

fn bandwidth_array<'py>(py: Python<'py>, bandwidth: &Bandwidth) -> Bound<'py, PyArrayDyn<f64>> {
    let array = match bandwidth.clone() {
        Bandwidth::Scalar(width) => arr0(width).into_dyn(),
        Bandwidth::PerAxis(widths) => Array1::from(widths).into_dyn(),
        Bandwidth::Matrix(matrix) => matrix.into_dyn(),
    };
    array.into_pyarray(py)
}

#[pymethods]
impl KernelSet {
    /// With no `tuning` there is one bandwidth, or a pilot scales one.
    #[new]
    fn new(
        py: Python<'_>,
        points: Held<Ix2>,
        kernel_name: &str,
        bandwidths: Option<Vec<Held<IxDyn>>>,
        level: &str,
        tuning: Option<&str>,
        seed: u64,
    ) -> Result<Self> {
        use lscover_baselines::KernelSet as Set;
        let (kernel, level) = (kernel(kernel_name)?, level.parse::<Level>()?);
        let by_split =
            tuning.map(|name| choose("method", name, &[("split", true), ("bonferroni", false)]));
        let by_split = by_split.transpose()?;
        let given = bandwidths.map(|all| all.iter().map(bandwidth).collect::<Result<Vec<_>>>());
        let given = given.transpose()?;
        run(py, false, move || {
            let points = points.view();
            Ok(Self(Arc::new(match by_split {
                Some(true) => Set::tuned_by_split(points, kernel, given.as_deref(), level, seed)?,
                Some(false) => {
                    Set::tuned_by_bonferroni(points, kernel, &given.unwrap_or_default(), level)?
                }
                None => match given.and_then(|mut all| all.pop()) {
                    Some(only) => Set::new(points, kernel, only, level)?,
                    None => Set::scaled_by_pilot(points, kernel, level, seed)?,
                },
            })))
        })
    }

    fn contains<'py>(
        &self,
        py: Python<'py>,
        candidates: Held<Ix2>,
        name: &str,
    ) -> Result<Bound<'py, PyArray1<bool>>> {
        let (set, region) = (self.0.clone(), region(name)?);
        Ok(run(py, false, move || Ok(set.contains(candidates.view(), region)?))?.into_pyarray(py))
    }

    fn p_values<'py>(&self, py: Python<'py>, candidates: Held<Ix2>) -> Result<Vector<'py>> {
        let set = self.0.clone();
        Ok(run(py, false, move || Ok(set.p_values(candidates.view())?))?.into_pyarray(py))
    }

    fn slices(&self, py: Python<'_>, x: Held<Ix2>, name: &str) -> Result<Slices> {
        let (set, region) = (self.0.clone(), region(name)?);
        run(py, false, move || Ok(set.slices(x.view(), region)?))
    }

    fn volume(&self, py: Python<'_>, name: &str, samples: usize) -> Result<(f64, f64)> {
        let (set, region) = (self.0.clone(), region(name)?);
        let volume = run(py, false, move || Ok(set.volume(region, samples)))?;
        Ok((volume.value, volume.standard_error))
    }

    fn coverage(&self) -> f64 {
        self.0.coverage()
    }

    fn bandwidth<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDyn<f64>> {
        bandwidth_array(py, self.0.bandwidth())
    }
}

#[pymethods]
impl KernelBand {
    #[new]
    fn new(
        py: Python<'_>,
        rows: (Held<Ix2>, Held<Ix1>),
        width: Option<Held<IxDyn>>,
        level: &str,
        kernel_name: &str,
        is_local: bool,
        seed: u64,
    ) -> Result<Self> {
        let (kernel, level) = (kernel(kernel_name)?, level.parse::<Level>()?);
        let width = width.as_ref().map(bandwidth).transpose()?;
        let validity = if is_local { Validity::Local } else { Validity::Marginal };
        run(py, false, move || {
            let (x, y) = rows;
            let band = lscover_baselines::KernelBand::new(
                x.view(),
                y.view(),
                kernel,
                width,
                level,
                validity,
                seed,
            );
            Ok(Self(Arc::new(band?)))
        })
    }

    fn slices(&self, py: Python<'_>, x: Held<Ix2>) -> Result<Slices> {
        let band = self.0.clone();
        run(py, false, move || Ok(band.slices(x.view())?))
    }

    fn bins(&self, x: Held<Ix2>) -> Result<Vec<usize>> {
        Ok(self.0.bins(x.view())?)
    }

    fn bandwidth<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDyn<f64>> {
        bandwidth_array(py, self.0.bandwidth())
    }
}
