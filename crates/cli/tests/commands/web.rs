//! Files behind a web server.

use std::{
    fs,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::{servers::*, support::*};

#[test]
fn a_file_gives_the_same_from_any_kind_of_web_server() {
    let kinds = [
        "",
        "autoindex on;",
        "max_ranges 0;",
        "etag off; gzip on; gzip_types *;",
        "error_page 404 =404 /bucket/a.zarr/.zgroup;",
    ];
    for settings in kinds {
        let server = Server::nginx(settings);
        let (folder, origin) = (&server.bucket(), server.origin());
        for (local, remote) in
            [("a.zarr", "my%20store.zarr/"), ("a.zarr", "a.zarr/.zattrs"), ("slide.svs", "slide.svs")]
        {
            let mut truth = report(folder, &format!("info {local} --stats"));
            truth.as_object_mut().unwrap().shift_remove("images");
            assert_eq!(report(folder, &format!("info {origin}/bucket/{remote} --stats")), truth, "{settings}");
        }
    }
}

#[test]
fn one_request_in_five_failing_changes_nothing() {
    static REQUESTS: AtomicU32 = AtomicU32::new(0);
    let server = Server::nginx("");
    let url = format!("http://127.0.0.1:{}/bucket/a.zarr", unreliable(&server, &REQUESTS));
    assert_eq!(picture(&server.bucket(), &url), picture(&server.bucket(), "a.zarr"));
    assert!(REQUESTS.load(Relaxed) > 80);
}

#[test]
fn a_chunk_that_stays_unreadable_is_named_and_never_drawn_as_empty() {
    for status in [403, 405, 500] {
        let server = Server::nginx(&format!("location = /bucket/a.zarr/0/1.2.1 {{ return {status}; }}"));
        let message = message(run(
            &server.bucket(),
            &format!("render {}/bucket/a.zarr -o out.png --size 64x48", server.origin()),
        ));
        assert!(message.contains(&format!("a.zarr/0/1.2.1: the server answered {status}")), "{message}");
        assert!(!server.bucket().join("out.png").exists());
    }
}

#[test]
fn a_password_and_a_signature_reach_the_server_and_nothing_else() {
    // The header is that of ada:s3cr/t.
    let server = Server::nginx(
        r#"if ($args != "sig=hush%2B") { return 403 "<Code>BadSignature</Code> $args"; }
        if ($http_authorization != "Basic YWRhOnMzY3IvdA==") { return 401; }"#,
    );
    let (folder, host) = (&server.bucket(), format!("127.0.0.1:{}", server.port));
    let signed = format!("http://ada:s3cr%2Ft@{host}/bucket/a.zarr?sig=hush%2B");
    assert_eq!(picture(folder, &signed), picture(folder, "a.zarr"));
    let failures = [
        (format!("info http://ada:s3cr%2Ft@{host}/bucket/a.zarr?sig=hush"), "403 Forbidden: BadSignature"),
        (format!("info http://ada:s3cr%2Ft@{host}/bucket/b.zarr?sig=hush%2B"), "no file or Zarr image"),
        (format!("info http://ada:s3cr/t@{host}/bucket/a.zarr?sig=hush%2B"), "not a valid address"),
        (format!("info s3://ada:s3cr@bucket/a.zarr --endpoint http://{host} --anonymous"), "no valid bucket name"),
        (format!("render {signed} -o out.png --ram 1KiB"), "budget"),
        (format!("render {signed} -o out.png --gpu-memory 1KiB"), "budget"),
    ];
    for (line, words) in failures {
        let message = message(run(folder, &line));
        assert!(message.contains(words) && message.contains("bucket"), "{message}");
        assert!(!["ada", "s3cr", "hush"].iter().any(|secret| message.contains(secret)), "{message}");
    }
    succeed(folder, &format!("render {signed} -o out.png --size 8x8"));
    assert!(!String::from_utf8_lossy(&fs::read(folder.join("out.png")).unwrap()).contains("hush"));
}

#[test]
fn what_is_not_data_is_refused_by_name() {
    let server = Server::nginx(r#"max_ranges 0; location /page { default_type text/html; return 200 "<html>"; }"#);
    write(&server.bucket().join("large.nii"), vec![0; 17 << 20]);
    let (origin, closed) = (server.origin(), listener().1);
    let cases = [
        (format!("{origin}/page"), "a web page"),
        (format!("{origin}/bucket/large.nii"), "does not support range requests"),
        (format!("http://127.0.0.1:{closed}/a.zarr"), "refused"),
        ("ftp://127.0.0.1/a.zarr".into(), "only http, https, s3 and gs"),
    ];
    for (url, words) in cases {
        let message = message(run(&server.bucket(), &format!("info {url}")));
        assert!(message.contains(words) && message.contains(&url), "{message}");
    }
}
