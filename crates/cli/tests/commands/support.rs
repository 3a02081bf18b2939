//! Running the command, and reading what it wrote.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::{Value, json};

pub fn run(folder: &Path, line: &str) -> Output {
    command(folder, line).output().expect("the command starts")
}

pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_brickyard"));
    // Nothing of the user's is read or written, and no cloud is reached with their credentials.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("AWS_") || name.starts_with("GOOGLE_")) {
            command.env_remove(name);
        }
    }
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    command.env("HOME", home).env_remove("XDG_CACHE_HOME").env_remove("BRICKYARD_CACHE_DIR");
    command.current_dir(folder).args(line.split(' '));
    command
}

pub fn succeed(folder: &Path, line: &str) -> Vec<u8> {
    let output = run(folder, line);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Runs it with at most 512 MiB of memory and 20 seconds on a core, past which the system ends it.
pub fn run_capped(folder: &Path, line: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -d 524288 && ulimit -t 20 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_brickyard")]);
    shell.args(line.split(' ')).args(["--ram", "256MiB", "--threads", "2"]).current_dir(folder);
    shell.output().expect("the command starts")
}

/// The one error message, which must come with exit code 1 and no result.
pub fn message(output: Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    let lines: Vec<_> = stderr.lines().filter(|line| !line.starts_with("note: ")).collect();
    assert_eq!((output.status.code(), lines.len(), output.stdout.len()), (Some(1), 1, 0), "{stderr}");
    lines[0].into()
}

pub fn pixels(path: &Path) -> (u32, u32, Vec<u8>) {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs::read(path).expect("it exists"))).read_info().expect("it is a PNG");
    let mut bytes = vec![0; reader.output_buffer_size().expect("it is small")];
    let frame = reader.next_frame(&mut bytes).expect("it is whole");
    (frame.width, frame.height, bytes)
}

pub fn report(folder: &Path, line: &str) -> Value {
    serde_json::from_slice(&succeed(folder, &format!("{line} --json"))).expect("it is JSON")
}

/// A small picture of an input, which must not be blank.
pub fn picture(folder: &Path, input: &str) -> Vec<u8> {
    succeed(folder, &format!("render {input} -o out.png --size 64x48 --mode mip"));
    let (.., rgb) = pixels(&folder.join("out.png"));
    assert!(rgb.iter().any(|&part| part > 100), "the picture of {input} is blank");
    rgb
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().expect("it has a folder"))
        .and_then(|()| fs::write(path, bytes))
        .expect("it is written");
}

/// Smooth blobs, from 0 to 255.
pub fn blob([x, y, z]: [u32; 3]) -> u8 {
    let wave = |at: u32, rate: f32| (at as f32 * rate).sin();
    (wave(x, 0.13) * wave(y, 0.09) * wave(z, 0.17) * 255.0) as u8
}

/// Blobs as OME-Zarr 0.4, in two levels of 16³ chunks. Chunk 0/0.0.0 is absent.
pub fn write_store(root: &Path) {
    for (level, side) in [(0, 64), (1, 32)] {
        let array = json!({"zarr_format": 2, "shape": [side, side, side], "chunks": [16, 16, 16], "dtype": "|u1",
            "compressor": null, "filters": null, "fill_value": 0, "order": "C"});
        write(&root.join(format!("{level}/.zarray")), array.to_string());
        let count: u32 = side / 16;
        for [x, y, z] in
            (u32::from(level == 0)..count.pow(3)).map(|at| [at % count, at / count % count, at / count / count])
        {
            let voxel =
                |at: u32| blob([16 * x + at % 16, 16 * y + at / 16 % 16, 16 * z + at / 256].map(|at| at << level));
            write(&root.join(format!("{level}/{z}.{y}.{x}")), (0..4096).map(voxel).collect::<Vec<_>>());
        }
    }
    let attributes = json!({"multiscales": [{"axes": ["z", "y", "x"], "datasets": [{"path": "0"}, {"path": "1"}]}]});
    write(&root.join(".zattrs"), attributes.to_string());
    write(&root.join(".zgroup"), r#"{"zarr_format": 2}"#);
}

/// A raw file of 8-bit voxels, and the options that open it.
pub fn write_raw(folder: &Path, name: &str, [x, y, z]: [u32; 3], voxel: impl Fn([u32; 3]) -> u8) -> String {
    write(&folder.join(name), (0..x * y * z).map(|at| voxel([at % x, at / x % y, at / x / y])).collect::<Vec<_>>());
    format!("{name} --shape {z},{y},{x} --dtype uint8")
}
