//! Kernel-density conformal sets.

use lscover::Level;
use lscover::ndarray::{Array1, Ix2, arr0};
use lscover_baselines::{Bandwidth, Error, Kernel, Region};
use numpy::{IntoPyArray, PyArray1, PyArrayDyn, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::Failure;
use crate::fit::Vector;
use crate::threads::{ANY_SIZE, run};

#[pyclass(frozen, module = "lscover._native")]
pub struct KernelSet(lscover_baselines::KernelSet);

fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(known, _)| *known == name).map(|&(_, choice)| choice);
    found.ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| known).collect();
        PyValueError::new_err(format!("expected a {what} among {names:?}, found {name:?}"))
    })
}

fn region(name: &str) -> PyResult<Region> {
    choose(
        "region",
        name,
        &[("exact", Region::Exact), ("inner", Region::Inner), ("outer", Region::Outer)],
    )
}

fn bandwidth(array: &PyReadonlyArrayDyn<'_, f64>) -> Result<Bandwidth, Failure> {
    let array = array.as_array();
    Ok(match array.ndim() {
        0 => Bandwidth::Scalar(array.sum()),
        1 => Bandwidth::PerAxis(array.iter().copied().collect()),
        _ => Bandwidth::Matrix(
            array.into_dimensionality::<Ix2>().or(Err(Error::Bandwidth))?.to_owned(),
        ),
    })
}

#[pymethods]
impl KernelSet {
    /// With no `tuning`, there is one bandwidth.
    #[new]
    fn new(
        points: PyReadonlyArray2<'_, f64>,
        kernel: &str,
        bandwidths: Option<Vec<PyReadonlyArrayDyn<'_, f64>>>,
        level: &str,
        tuning: Option<&str>,
        seed: u64,
    ) -> PyResult<Self> {
        use lscover_baselines::KernelSet as Set;
        let (py, points) = (points.py(), points.as_array());
        let kernels = [("gaussian", Kernel::Gaussian), ("epanechnikov", Kernel::Epanechnikov)];
        let kernel = choose("kernel", kernel, &kernels)?;
        let by_split =
            tuning.map(|name| choose("method", name, &[("split", true), ("bonferroni", false)]));
        let by_split = by_split.transpose()?;
        let given = bandwidths
            .map(|all| all.iter().map(bandwidth).collect::<Result<Vec<_>, _>>())
            .transpose()?;
        run(py, ANY_SIZE, || {
            let level: Level = level.parse()?;
            Ok(Self(match by_split {
                Some(true) => Set::tuned_by_split(points, kernel, given.as_deref(), level, seed)?,
                Some(false) => {
                    Set::tuned_by_bonferroni(points, kernel, &given.unwrap_or_default(), level)?
                }
                None => {
                    let only = given.and_then(|mut all| all.pop()).ok_or(Error::NoCandidates)?;
                    Set::new(points, kernel, only, level)?
                }
            }))
        })
    }

    fn contains<'py>(
        &self,
        candidates: PyReadonlyArray2<'py, f64>,
        name: &str,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (py, candidates, region) = (candidates.py(), candidates.as_array(), region(name)?);
        Ok(run(py, ANY_SIZE, || Ok(self.0.contains(candidates, region)?))?.into_pyarray(py))
    }

    fn p_values<'py>(&self, candidates: PyReadonlyArray2<'py, f64>) -> PyResult<Vector<'py>> {
        let (py, candidates) = (candidates.py(), candidates.as_array());
        Ok(run(py, ANY_SIZE, || Ok(self.0.p_values(candidates)?))?.into_pyarray(py))
    }

    fn volume(&self, py: Python<'_>, name: &str, samples: usize) -> PyResult<(f64, f64)> {
        let region = region(name)?;
        let volume = run(py, ANY_SIZE, || Ok(self.0.volume(region, samples)))?;
        Ok((volume.value, volume.standard_error))
    }

    fn coverage(&self) -> f64 {
        self.0.coverage()
    }

    fn bandwidth<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDyn<f64>> {
        let array = match self.0.bandwidth().clone() {
            Bandwidth::Scalar(width) => arr0(width).into_dyn(),
            Bandwidth::PerAxis(widths) => Array1::from(widths).into_dyn(),
            Bandwidth::Matrix(matrix) => matrix.into_dyn(),
        };
        array.into_pyarray(py)
    }
}
