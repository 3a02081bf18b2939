//! A server that stalls, and a store that changes on one.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, SystemTime},
};

use brickyard::{
    native::block_on,
    source::{self, Region},
};

use crate::{servers::*, support::*};

const CHUNK: &str = "/a.zarr/0/1.2.1 ";

/// A port in front of a server, which sends only the start of its answer for one chunk, and then nothing.
fn stalling(server: &Server, sent: fn(usize) -> usize, only_once: bool) -> u16 {
    let ((listener, port), behind, is_over) = (listener(), server.port, Arc::new(AtomicBool::new(false)));
    let relay = move |mut client: TcpStream| -> io::Result<()> {
        let lines = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let request: String = lines.map(|line| line + "\r\n").collect();
        let (mut server, mut answer) = (TcpStream::connect(("127.0.0.1", behind))?, Vec::new());
        write!(server, "{request}Connection: close\r\n\r\n")?;
        server.read_to_end(&mut answer)?;
        if !request.contains(CHUNK) || is_over.swap(only_once, Relaxed) {
            return client.write_all(&answer);
        }
        client.write_all(&answer[..sent(answer.len())])?;
        client.read_to_end(&mut answer).map(drop)
    };
    thread::spawn(move || {
        for (client, relay) in listener.incoming().flatten().zip(std::iter::repeat(relay)) {
            thread::spawn(move || relay(client));
        }
    });
    port
}

#[test]
fn a_stall_before_or_within_an_answer_is_tried_again_and_in_the_end_named() {
    let server = Server::nginx("");
    let truth = report(&server.bucket(), "info a.zarr --stats")["mean"].clone();
    let check = |sent, only_once| {
        let line = format!("info http://127.0.0.1:{}/bucket/a.zarr --stats --json", stalling(&server, sent, only_once));
        let output = command(&server.bucket(), &line).env("BRICKYARD_TIMEOUT", "2").output().unwrap();
        if only_once {
            assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["mean"], truth);
        } else {
            let message = message(output);
            assert!(message.contains("a.zarr/0/1.2.1: ") && message.contains("timed out"), "{message}");
        }
    };
    thread::scope(|scope| {
        for sent in [|_| 0, |len| len - 2000] {
            [true, false].into_iter().for_each(|only_once| drop(scope.spawn(move || check(sent, only_once))));
        }
    });
}

#[test]
fn a_store_that_changes_or_vanishes_is_an_error_and_never_a_mixture_or_empty() {
    let server = Server::nginx("");
    let dataset = block_on(brickyard::open(&format!("{}/bucket/a.zarr", server.origin()))).unwrap();
    let store = server.bucket().join("a.zarr");
    let chunk = |x: u32| {
        let region = Region { start: [16 * x, 0, 0].into(), end: [16 * x + 16, 16, 16].into() };
        let read = dataset.source().read(source::Read { level: 0, time: 0, channels: 0..1, region });
        block_on(read).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!([chunk(0), chunk(1)], [Ok(()), Ok(())]);

    // A server tells the time in seconds. One chunk has been read before, and the other has not.
    let later = SystemTime::now() + Duration::from_secs(1);
    for x in [1, 2] {
        fs::File::open(store.join(format!("0/0.0.{x}"))).unwrap().set_modified(later).unwrap();
    }
    thread::sleep(Duration::from_secs(3));
    assert!([1, 2].into_iter().all(|x| chunk(x).unwrap_err().contains("has changed")));

    fs::remove_dir_all(store).unwrap();
    assert!([0, 3].into_iter().all(|x| chunk(x).unwrap_err().contains("a.zarr/0/.zarray: it has vanished")));
}
