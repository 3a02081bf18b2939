//! Real servers on loopback, which stop when they are dropped.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

use tempfile::TempDir;

use crate::support::{write, write_store};

pub struct Server {
    process: Child,
    pub port: u16,
    /// It serves `bucket`, which holds `my store.zarr` and `slide.svs`.
    pub folder: TempDir,
}

impl Server {
    fn start(command: impl FnOnce(&Path, u16) -> Command) -> Self {
        let folder = tempfile::tempdir().expect("there is a folder");
        let bucket = folder.path().join("root/bucket");
        write_store(&bucket.join("my store.zarr"));
        write_store(&bucket.join("a.zarr"));
        let slide = Path::new(env!("CARGO_MANIFEST_DIR")).join("../formats/tests/fixtures/slide.svs");
        fs::copy(slide, bucket.join("slide.svs")).expect("it is copied");
        let port = listener().1;
        let process = command(folder.path(), port).stderr(Stdio::null()).spawn();
        let server =
            Self { process: process.expect("the server is installed; scripts/test installs it"), port, folder };
        let is_up = |_| {
            TcpStream::connect(("127.0.0.1", port))
                .inspect_err(|_| std::thread::sleep(Duration::from_millis(50)))
                .is_ok()
        };
        assert!((0..600).any(is_up), "the server did not start");
        server
    }

    /// `settings` go in its `server` block.
    pub fn nginx(settings: &str) -> Self {
        Self::start(|folder, port| {
            let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
                .map(|kind| format!("{kind}_temp_path tmp;"))
                .concat();
            let configuration = format!(
                "daemon off; master_process off; pid pid; events {{}}
                http {{ {paths} access_log access.log; default_type application/octet-stream;
                server {{ listen 127.0.0.1:{port}; root root; {settings} }} }}"
            );
            write(&folder.join("nginx.conf"), configuration);
            let mut command = Command::new("nginx");
            command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder);
            command
        })
    }

    pub fn s3(arguments: &[&str]) -> Self {
        Self::start(|folder, port| {
            let mut command = Command::new("rclone");
            command.args(["serve", "s3", "root", "--config", "", "--addr", &format!("127.0.0.1:{port}")]);
            command.args(arguments).current_dir(folder);
            command
        })
    }

    pub fn bucket(&self) -> PathBuf {
        self.folder.path().join("root/bucket")
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

pub fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port is free");
    let port = listener.local_addr().expect("it is bound").port();
    (listener, port)
}

/// A port in front of a server, at which every fifth request fails: refused, dropped or cut off in turn.
pub fn unreliable(server: &Server, requests: &'static AtomicU32) -> u16 {
    let ((listener, port), behind) = (listener(), server.port);
    let relay = move |mut client: TcpStream| -> std::io::Result<()> {
        let lines = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let request: String = lines.map(|line| line + "\r\n").collect();
        let (mut server, mut answer) = (TcpStream::connect(("127.0.0.1", behind))?, Vec::new());
        write!(server, "{request}Connection: close\r\n\r\n")?;
        server.read_to_end(&mut answer)?;
        client.write_all(match requests.fetch_add(1, Relaxed) % 15 {
            0 => b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
            5 => b"",
            10 => &answer[..answer.len().saturating_sub(9)],
            _ => &answer,
        })
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|client| drop(std::thread::spawn(move || relay(client))))
    });
    port
}
