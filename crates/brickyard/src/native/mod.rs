//! A device, threads, a cache on disk and default budgets, for programs that have none of their own.

mod disk_cache;
mod output;
#[cfg(all(feature = "figures", feature = "formats"))]
mod reel;

use std::{num::NonZero, sync::Arc};

use brickyard_pyramid::{BoxFuture, panics};
use futures::executor::ThreadPool;
pub use pollster::block_on;
use wgpu::DeviceType;

#[cfg(all(feature = "figures", feature = "formats"))]
pub use self::reel::Reel;
pub use self::{disk_cache::DiskCache, output::OutputFile};
use crate::{Error, Executor, Gpu, Options};

const GIB: u64 = 1 << 30;

/// Opens the fastest adapter, or the first whose name contains `adapter` in any letter case. The software driver is
/// the last resort, and also answers to `software`; tell the user when [`Gpu::is_software`] holds.
///
/// # Errors
/// If there is no such adapter, or it does not open.
pub async fn open_gpu(adapter: Option<&str>) -> Result<Gpu, Error> {
    match open(adapter, None).await {
        Ok(gpu) => Ok(gpu),
        // Its first blocks of memory may have been too large for what other programs have left.
        Err(_) => open(adapter, Some(wgpu::MemoryHints::MemoryUsage)).await,
    }
}

/// Opens a device in place of one that was lost, on an adapter of the same name.
///
/// # Errors
/// As for [`open_gpu`].
pub async fn replace_gpu(lost: &Gpu) -> Result<Gpu, Error> {
    // It takes memory in small blocks, since lack of that may have been the cause.
    open(Some(&lost.device.adapter_info().name), Some(wgpu::MemoryHints::MemoryUsage)).await
}

async fn open(adapter: Option<&str>, memory_hints: Option<wgpu::MemoryHints>) -> Result<Gpu, Error> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let chosen = choose_adapter(instance.enumerate_adapters(wgpu::Backends::PRIMARY).await, adapter)?;
    let mut descriptor = device_descriptor(&chosen);
    descriptor.memory_hints = memory_hints.unwrap_or(descriptor.memory_hints);
    // wgpu panics at some of the allocations that can fail here.
    let opening = panics::catch(|| chosen.request_device(&descriptor));
    let opened = async { opening?.await.map_err(|error| error.to_string()) }.await;
    let (device, queue) =
        opened.map_err(|error| Error::Machine(format!("{} did not open: {error}", chosen.get_info().name)))?;
    Ok(Gpu { device, queue })
}

/// The one that [`open_gpu`] would take.
///
/// # Errors
/// If there is none.
#[doc(hidden)]
pub fn choose_adapter(mut adapters: Vec<wgpu::Adapter>, adapter: Option<&str>) -> Result<wgpu::Adapter, Error> {
    let by_speed = [
        DeviceType::DiscreteGpu,
        DeviceType::IntegratedGpu,
        DeviceType::VirtualGpu,
        DeviceType::Other,
        DeviceType::Cpu,
    ];
    adapters.sort_by_key(|adapter| by_speed.iter().position(|&kind| kind == adapter.get_info().device_type));
    let matches = |info: wgpu::AdapterInfo| match adapter.map(str::to_lowercase) {
        Some(name) if name == "software" => info.device_type == DeviceType::Cpu,
        Some(name) => info.name.to_lowercase().contains(&name),
        None => true,
    };
    let Some(chosen) = adapters.iter().find(|adapter| matches(adapter.get_info())) else {
        let names: Vec<_> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        return Err(Error::Machine(match adapter {
            Some(name) if !names.is_empty() => {
                format!("no adapter matches \"{name}\"; this machine has: {}", names.join("; "))
            }
            _ => "no GPU was found. Install its Vulkan driver or, to draw on the CPU, Mesa's software driver \
                  (the package mesa-vulkan-drivers)"
                .into(),
        }));
    };
    Ok(chosen.clone())
}

/// What [`open_gpu`] asks of an adapter.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    wgpu::DeviceDescriptor {
        required_features: adapter.features() & (Gpu::USEFUL_FEATURES | wgpu::Features::TIMESTAMP_QUERY),
        required_limits: adapter.limits(),
        ..Default::default()
    }
}

/// A pool of this many threads, or of one for each core that the process may use.
///
/// # Errors
/// If the system refuses to start them.
pub fn threads(count: Option<NonZero<usize>>) -> Result<Arc<dyn Executor>, Error> {
    struct Pool(ThreadPool);
    impl Executor for Pool {
        fn spawn(&self, task: BoxFuture<'static, ()>) {
            self.0.spawn_ok(task);
        }
    }
    let count = count.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let pool = ThreadPool::builder().pool_size(count).name_prefix("brickyard-").create();
    Ok(Arc::new(Pool(pool.map_err(|error| Error::Machine(format!("{count} threads did not start: {error}")))?)))
}

/// A quarter of the RAM that the process may use, up to 4 GiB.
pub fn default_ram() -> u64 {
    (usable_ram() / 4).min(4 * GIB)
}

/// Half of a graphics card's memory, or a quarter of the RAM where the GPU shares it, up to 8 GiB.
pub fn default_gpu_memory(gpu: &Gpu) -> u64 {
    match gpu.device.adapter_info().device_type {
        DeviceType::DiscreteGpu => video_memory(gpu).map_or(2 * GIB, |bytes| bytes / 2),
        _ => usable_ram() / 4,
    }
    .min(8 * GIB)
}

/// Default budgets, and a thread for each core.
///
/// # Errors
/// If the system refuses to start threads.
pub fn default_options(gpu: &Gpu) -> Result<Options, Error> {
    Ok(Options::new(default_gpu_memory(gpu), default_ram(), threads(None)?))
}

fn usable_ram() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory)
}

/// wgpu does not tell, but Vulkan does.
#[cfg(not(target_vendor = "apple"))]
#[expect(unsafe_code, reason = "the size of a heap is only known below wgpu")]
fn video_memory(gpu: &Gpu) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: the handles belong together, and are only read while the device is borrowed.
    let memory = unsafe {
        let device = gpu.device.as_hal::<wgpu::hal::api::Vulkan>()?;
        device.shared_instance().raw_instance().get_physical_device_memory_properties(device.raw_physical_device())
    };
    memory
        .memory_heaps_as_slice()
        .iter()
        .filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0)
        .map(|heap| heap.size)
        .max()
}

#[cfg(target_vendor = "apple")]
fn video_memory(_: &Gpu) -> Option<u64> {
    None
}
