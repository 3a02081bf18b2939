//! XML, within limits that the parser does not set itself.

use roxmltree::Document;

use crate::limits;

/// What may hold angle brackets that are not tags: how it goes on after its own, and how it ends.
const OPAQUE: [(&str, &str); 3] = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];

pub fn parse(xml: &str) -> Result<Document<'_>, String> {
    check_shape(xml)?;
    Document::parse(xml).map_err(|cause| cause.to_string())
}

/// The parser compares each attribute with all others of its element, and each namespace with all those around it.
/// Whatever is malformed is left for it to name.
fn check_shape(mut rest: &str) -> Result<(), String> {
    // For each open element, the namespaces that it and those around it declare.
    let mut open = Vec::<usize>::new();
    while let Some((_, tag)) = rest.split_once('<') {
        if let Some((start, end)) = OPAQUE.iter().find(|(start, _)| tag.starts_with(start)) {
            rest = tag[start.len()..].split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let (mut attributes, mut namespaces) = (0, open.last().copied().unwrap_or(0));
        rest = tag;
        let is_empty = loop {
            let Some(at) = rest.find(['>', '"', '\'']) else { return Ok(()) };
            let (before, mark, after) = (&rest[..at], &rest[at..=at], &rest[at + 1..]);
            if mark == ">" {
                rest = after;
                break before.ends_with('/');
            }
            namespaces += usize::from(before.contains("xmlns"));
            attributes += 1;
            rest = after.split_once(mark).map_or("", |(_, after)| after);
        };
        limits::XML_ATTRIBUTES.check(namespaces.max(attributes))?;
        if tag.starts_with('/') {
            open.pop();
        } else if !is_empty {
            open.push(namespaces);
            limits::NESTING.check(open.len())?;
        }
    }
    Ok(())
}
