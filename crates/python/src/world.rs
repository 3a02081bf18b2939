//! A voxel world that Python edits and renderers borrow. Vectors are x, y, z, and arrays have x fastest.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use brickyard::{
    Camera, Error, Pick, Stage,
    formats::display_name,
    glam::{DVec3, IVec3, UVec2},
    native::OutputFile,
    world::{self, BRICK, Brush, Palette, Shape, VoxelBox, WorldError, WorldOptions},
};
use parking_lot::{Mutex, MutexGuard};
use pyo3::prelude::*;

use crate::{
    buffer::{Borrowed, Owned},
    error::{OrRaise, invalid, keywords},
    job,
    machine::Machine,
};

type Corner = [i32; 3];

#[pyclass(frozen, from_py_object, module = "brickyard._native")]
#[derive(Clone)]
pub struct World(Arc<Mutex<brickyard::World>>);

impl World {
    fn make(
        py: Python<'_>,
        machine: &str,
        make: impl FnOnce(&WorldOptions) -> PyResult<brickyard::World> + Send + 'static,
    ) -> PyResult<Self> {
        job::refuse_fork()?;
        let options = WorldOptions::with_ram(keywords::<Machine>(machine)?.ram());
        job::run(py, None, move |_| make(&options)).map(|world| Self(Arc::new(Mutex::new(world))))
    }

    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut brickyard::World) -> Result<T, WorldError> + Send + 'static,
    ) -> PyResult<T> {
        job::refuse_fork()?;
        let world = self.0.clone();
        job::run(py, None, move |_| work(&mut world.lock()).or_raise())
    }

    /// What a stage holds while the world is not [on loan](Loan) to it.
    pub fn stand_in() -> PyResult<Box<brickyard::World>> {
        let (bounds, options) = (VoxelBox::cube(IVec3::ZERO, BRICK), WorldOptions::default());
        brickyard::World::new(bounds, Palette::default(), &options).map(Box::new).or_raise()
    }
}

/// Puts a world, if there is one, on a stage until it is dropped.
pub struct Loan<'a> {
    lender: Option<MutexGuard<'a, brickyard::World>>,
    stage: &'a mut Stage,
}

impl<'a> Loan<'a> {
    pub fn new(world: Option<&'a World>, stage: &'a mut Stage) -> Self {
        let mut loan = Self { lender: world.map(|world| world.0.lock()), stage };
        loan.swap();
        loan
    }

    pub fn stage(&mut self) -> &mut Stage {
        self.stage
    }

    fn swap(&mut self) {
        if let Some((own, staged)) = self.lender.as_deref_mut().zip(self.stage.world()) {
            std::mem::swap(own, staged);
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}

fn bytes_of(array: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    Borrowed::new(array)?.to_vec().map_err(invalid)
}

/// From rows of three 32-bit integers.
fn voxels_of(array: &Bound<'_, PyAny>) -> PyResult<Vec<IVec3>> {
    Ok(bytemuck::pod_collect_to_vec(&bytes_of(array)?))
}

#[pymethods]
impl World {
    #[new]
    fn new(py: Python<'_>, min: Corner, max: Corner, machine: &str) -> PyResult<Self> {
        Self::make(py, machine, move |options| {
            brickyard::World::new(VoxelBox::new(min, max), Palette::default(), options).or_raise()
        })
    }

    #[staticmethod]
    fn open(py: Python<'_>, input: String, machine: &str) -> PyResult<Self> {
        Self::make(py, machine, move |options| {
            world::open(&input, options).map_err(|error| Error::of_world(&display_name(&input), error)).or_raise()
        })
    }

    fn bounds(&self, py: Python<'_>) -> PyResult<(Corner, Corner)> {
        self.run(py, |world| Ok((world.bounds().min.into(), world.bounds().max.into())))
    }

    fn read<'py>(&self, py: Python<'py>, min: Corner, max: Corner) -> PyResult<Bound<'py, PyAny>> {
        let region = VoxelBox::new(min, max);
        let size = region.size().as_usizevec3();
        Owned::array(py, self.run(py, move |world| world.read(region))?, &[size.z, size.y, size.x])
    }

    fn write(&self, py: Python<'_>, min: Corner, max: Corner, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let (region, values) = (VoxelBox::new(min, max), Borrowed::new(values)?);
        self.run(py, move |world| world.write(region, &values.to_vec().map_err(WorldError::Invalid)?, region))
    }

    fn fill(&self, py: Python<'_>, min: Corner, max: Corner, value: u8) -> PyResult<()> {
        self.run(py, move |world| world.fill(VoxelBox::new(min, max), value))
    }

    fn gather<'py>(&self, py: Python<'py>, voxels: &Bound<'_, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let voxels = voxels_of(voxels)?;
        let values: Vec<u8> = self.run(py, move |world| {
            let value = |voxel| world.voxel(voxel).or_else(|_| Ok(world.read(VoxelBox::cube(voxel, 1))?[0]));
            voxels.into_iter().map(value).collect()
        })?;
        let count = values.len();
        Owned::array(py, values, &[count])
    }

    /// Of two values for one voxel, the later counts.
    fn scatter(&self, py: Python<'_>, voxels: &Bound<'_, PyAny>, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let (voxels, values) = (voxels_of(voxels)?, bytes_of(values)?);
        self.run(py, move |world| {
            let mut bricks = HashMap::<_, Vec<_>>::new();
            for (voxel, value) in voxels.into_iter().zip(values) {
                let brick = VoxelBox::cube(voxel & -BRICK, BRICK);
                bricks.entry(brick.min).or_default().push((brick.index_of(voxel), value));
            }
            let boxes: Vec<_> = bricks.keys().map(|&corner| VoxelBox::cube(corner, BRICK)).collect();
            world.edit(&boxes, |corner, brick| bricks[&corner].iter().for_each(|&(at, value)| brick[at] = value))
        })
    }

    fn brush(&self, py: Python<'_>, ends: [[f64; 3]; 2], radius: f64, value: u8, mode: &str) -> PyResult<()> {
        let brush = match mode {
            "fill" => Brush::Fill(value),
            "add" => Brush::Add(value),
            "paint" => Brush::Paint(value),
            _ => return Err(invalid(format_args!("mode: expected fill, add or paint, not \"{mode}\""))),
        };
        self.run(py, move |world| {
            world.brush(Shape::Stroke { from: ends[0].into(), to: ends[1].into(), radius }, brush)
        })
    }

    /// As JSON.
    fn raycast(&self, py: Python<'_>, origin: [f64; 3], direction: [f64; 3]) -> PyResult<String> {
        let (eye, direction) = (DVec3::from(origin), DVec3::from(direction).try_normalize());
        let direction =
            direction.filter(|_| eye.is_finite()).ok_or_else(|| invalid("a ray is finite and has a direction"))?;
        let up = direction.any_orthonormal_vector();
        let camera = Camera { eye, target: eye + direction, up, fov_y: 30.0, height: None };
        let pick = self.run(py, move |world| Pick::in_world(world, None, &camera, UVec2::ONE, [0, 0]))?;
        Ok(serde_json::json!(pick.map(|pick| pick.to_json(&[]))).to_string())
    }

    /// As JSON.
    fn palette(&self, py: Python<'_>) -> PyResult<String> {
        self.run(py, |world| Ok(serde_json::json!(world.palette()).to_string()))
    }

    fn set_palette(&self, py: Python<'_>, palette: &str) -> PyResult<()> {
        let palette = serde_json::from_str(palette).map_err(invalid)?;
        self.run(py, |world| {
            world.set_palette(palette);
            Ok(())
        })
    }

    fn checkpoint(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, |world| {
            world.checkpoint();
            Ok(())
        })
    }

    fn undo(&self, py: Python<'_>) -> PyResult<bool> {
        self.run(py, brickyard::World::undo)
    }

    fn redo(&self, py: Python<'_>) -> PyResult<bool> {
        self.run(py, brickyard::World::redo)
    }

    fn solid_voxels(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        self.run(py, |world| Ok(world.statistics().solid_voxels))
    }

    /// Gives what a `.vox` file had to leave out.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
        let (file, is_vox) = OutputFile::for_world(&path, &[]).or_raise()?;
        self.run(py, move |world| Ok(file.write_world(world, is_vox)?.iter().map(ToString::to_string).collect()))
    }
}
