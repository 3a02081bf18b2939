//! Buckets, on a server of our own.

use crate::{servers::*, support::*};

const KEY: &str = "TESTKEYID";
const SECRET: &str = "test/secret+key";

#[test]
fn credentials_come_from_the_environment_or_a_profile_and_reach_no_message() {
    let server = Server::s3(&["--auth-key", &format!("{KEY},{SECRET}")]);
    let (folder, origin) = (&server.bucket(), server.origin());
    let truth = succeed(folder, "info a.zarr --stats");
    let line = format!("info s3://bucket/a.zarr --stats --endpoint {origin}");
    let with_keys = |line: &str, secret: &str| {
        command(folder, line).env("AWS_ACCESS_KEY_ID", KEY).env("AWS_SECRET_ACCESS_KEY", secret).output().unwrap()
    };
    assert_eq!(with_keys(&line, SECRET).stdout, truth);
    let refused = message(with_keys(&line, "wrong-secret"));
    assert!(refused.contains("s3://bucket/a.zarr") && refused.contains("403"), "{refused}");
    assert!(!refused.contains(KEY) && !refused.contains("wrong-secret"), "{refused}");
    assert!(message(with_keys(&format!("{line} --anonymous"), SECRET)).contains("the server answered"));

    let keys = format!("[lab]\r\naws_access_key_id = {KEY}\r\naws_secret_access_key={SECRET}\r\n");
    write(&folder.join("home/.aws/credentials"), keys);
    let with_profile =
        |name| command(folder, &line).env("HOME", folder.join("home")).env("AWS_PROFILE", name).output().unwrap();
    assert_eq!(with_profile("lab").stdout, truth);
    assert!(message(with_profile("other")).contains("holds no keys"));
}

#[test]
fn a_public_bucket_is_read_and_listed() {
    let server = Server::s3(&[]);
    let folder = &server.bucket();
    let deep = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../formats/tests/fixtures/deep.png")).unwrap();
    (1..4).for_each(|z| write(&folder.join(format!("slices/z{z}.png")), &deep));
    for scheme in ["s3", "gs"] {
        let remote = |key: &str| format!("{scheme}://bucket/{key} --anonymous --endpoint {}", server.origin());
        assert_eq!(picture(folder, &remote("a.zarr")), picture(folder, "a.zarr"));
        assert_eq!(
            report(folder, &format!("info {} --stats", remote("slices/"))),
            report(folder, "info slices --stats")
        );
        assert!(message(run(folder, &format!("info {}", remote("b.zarr")))).contains("no such file or folder"));
    }
}
