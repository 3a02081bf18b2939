//! The text at the top of an NRRD file.

use std::{collections::HashMap, str::FromStr};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn is_header(head: &[u8]) -> bool {
    head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).starts_with(b"NRRD000")
}

pub struct Header {
    /// By name, in lower case and without spaces, since `byte skip` and `byteskip` are both in use.
    fields: HashMap<String, String>,
    /// Its length in bytes, with the empty line that ends it.
    pub len: u64,
}

impl Header {
    /// Reads up to the first empty line, or to the end.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut header = Self { fields: HashMap::new(), len: 0 };
        // Values may begin with either byte, so the first line says which one ends a line.
        let first_end = bytes.iter().copied().skip_while(|byte| !b"\r\n".contains(byte));
        let is_bare = first_end.take_while(|byte| b"\r\n".contains(byte)).all(|byte| byte == b'\r');
        for line in bytes.split_inclusive(|&byte| byte == if is_bare { b'\r' } else { b'\n' }) {
            header.len += line.len() as u64;
            let line = String::from_utf8_lossy(line.trim_ascii());
            if line.is_empty() {
                break;
            }
            // `key:=value` lines are free-form notes.
            if let Some((name, value)) = line.split_once(':').filter(|(_, value)| !value.starts_with('=')) {
                header.fields.insert(name.replace(' ', "").to_lowercase(), value.trim().into());
            }
        }
        header
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(&name.replace(' ', "")).map(String::as_str)
    }

    /// A required field whose letter case does not matter.
    pub fn keyword(&self, name: &str) -> Result<String, String> {
        self.text(name).map(str::to_lowercase).ok_or_else(|| format!("its header has no \"{name}\" field"))
    }

    /// The values of a field; none if it is absent.
    pub fn list<T: FromStr>(&self, name: &str) -> Result<Vec<T>, String> {
        let values = self.text(name).unwrap_or_default().split_whitespace().map(str::parse);
        values.collect::<Result<_, _>>().map_err(|_| invalid(name))
    }

    pub fn quoted(&self, name: &str) -> Vec<&str> {
        self.text(name).unwrap_or_default().split('"').skip(1).step_by(2).collect()
    }

    /// A list such as `none (1, 0) (0, 1)`. `none` and vectors of NaN give `None`.
    pub fn vectors(&self, name: &str) -> Result<Vec<Option<Vec<f64>>>, String> {
        let text = self.text(name).unwrap_or_default().to_lowercase().replace("none", "(nan)");
        let vector = |text: &str| {
            let parts = text.trim().strip_prefix('(')?.split(',').map(|part| part.trim().parse().ok());
            let parts: Vec<f64> = parts.collect::<Option<_>>()?;
            Some(Some(parts).filter(|parts| !parts.iter().all(|part| part.is_nan())))
        };
        text.split_terminator(')').map(vector).collect::<Option<_>>().ok_or_else(|| invalid(name))
    }
}

fn invalid(name: &str) -> String {
    format!("the \"{name}\" field of its header is not valid")
}
