//! The `brickyard` program.

use std::process::ExitCode;

/// Decoding allocates and frees chunks on many threads at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Mesa's layer for ordering adapters complains on stderr where there is no desktop, and we order them ourselves.
    #[expect(unsafe_code, reason = "the layer has no other switch")]
    // SAFETY: no other thread exists yet.
    unsafe {
        std::env::set_var("NODEVICE_SELECT", "1");
    }
    brickyard_cli::run(std::env::args_os()).into()
}
