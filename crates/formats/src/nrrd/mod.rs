//! NRRD, with its data attached or in a file of its own.

mod header;

use brickyard_pyramid::{SampleType, Space};
use glam::{DAffine3, DVec3};

use self::header::Header;
pub use self::header::is_header;
use crate::{
    Result,
    array::{Axis, FlatArray, Image, Packing},
    compression::Compression,
    element::{ByteOrder, Element},
    limits::NRRD_HEADER_BYTES,
    store::File,
    units,
};

pub async fn open(file: File) -> Result<Image> {
    let refuse = |cause: String| file.error(cause);
    let header = Header::parse(&file.read_up_to(0, NRRD_HEADER_BYTES.most + 1).await?);
    NRRD_HEADER_BYTES.check(header.len).map_err(refuse)?;
    let (data, start) = match header.text("data file") {
        None => (file.clone(), header.len),
        Some(name) if name.split_whitespace().next() == Some("LIST") || (name.contains('%') && name.contains(' ')) => {
            return Err(refuse("data that is spread over a list of files is not supported".into()));
        }
        Some(name) => (file.location.parent().join(name)?.open().await?, 0),
    };
    let lines = header.list("line skip").map_err(refuse)?.first().copied().unwrap_or(0);
    let start = skip_lines(&data, start, lines).await?;
    let array = array(&header, data, start).map_err(refuse)?;
    let axes = axes(&header, array.shape.len()).map_err(refuse)?;
    let mut image = array.into_image(axes)?;
    if image.position(Axis::Sample).is_some() {
        image.set_rgb();
    }
    place(&header, &mut image).map_err(refuse)?;
    Ok(image)
}

async fn skip_lines(file: &File, start: u64, lines: usize) -> Result<u64> {
    let Some(last) = lines.checked_sub(1) else { return Ok(start) };
    let bytes = file.read_up_to(start, NRRD_HEADER_BYTES.most).await?;
    let end = bytes.iter().zip(start + 1..).filter(|&(&byte, _)| byte == b'\n').nth(last);
    end.map(|(_, next)| next)
        .ok_or_else(|| file.error(format_args!("it lacks the {lines} lines that are to be skipped")))
}

fn array(header: &Header, file: File, start: u64) -> Result<FlatArray, String> {
    let sample_type = sample_type(&header.keyword("type")?)?;
    let mut shape: Vec<u64> = header.list("sizes")?;
    shape.reverse();
    if header.list::<usize>("dimension")? != [shape.len()] {
        return Err("the \"dimension\" and \"sizes\" fields of its header disagree".into());
    }
    let packing = match header.keyword("encoding")?.as_str() {
        "raw" => Packing::Plain,
        "gz" | "gzip" => Packing::Compressed(Compression::Gzip, start),
        "bz2" | "bzip2" => Packing::Compressed(Compression::Bzip2, start),
        "txt" | "text" | "ascii" => Packing::Text(start),
        other => return Err(format!("its encoding, {other}, is not supported")),
    };
    let order = if sample_type.bytes() == 1 || matches!(packing, Packing::Text(_)) {
        ByteOrder::NATIVE
    } else {
        match header.keyword("endian")?.as_str() {
            "little" => ByteOrder::Little,
            "big" => ByteOrder::Big,
            other => return Err(format!("its byte order, {other}, is neither little nor big")),
        }
    };
    let mut array = FlatArray { file, packing, offset: 0, shape, element: Element::Plain(sample_type), order };
    match (packing, header.list::<i64>("byte skip")?.first().copied().unwrap_or(0)) {
        // The data ends where the file does.
        (Packing::Plain, -1) => array.offset = array.file.size().saturating_sub(array.bytes()).max(start),
        (_, skip @ ..0) => return Err(format!("a byte skip of {skip} is not possible with its encoding")),
        (Packing::Plain, skip) => array.offset = start + skip as u64,
        (Packing::Text(_), skip) => array.packing = Packing::Text(start + skip as u64),
        (Packing::Compressed(..), skip) => array.offset = skip as u64,
    }
    Ok(array)
}

fn sample_type(name: &str) -> Result<SampleType, String> {
    Ok(match name.trim_end_matches("_t") {
        "signed char" | "int8" => SampleType::I8,
        "uchar" | "unsigned char" | "uint8" => SampleType::U8,
        "short" | "short int" | "signed short" | "signed short int" | "int16" => SampleType::I16,
        "ushort" | "unsigned short" | "unsigned short int" | "uint16" => SampleType::U16,
        "int" | "signed int" | "int32" => SampleType::I32,
        "uint" | "unsigned int" | "uint32" => SampleType::U32,
        "longlong" | "long long" | "long long int" | "signed long long" | "signed long long int" | "int64" => {
            SampleType::I64
        }
        "ulonglong" | "unsigned long long" | "unsigned long long int" | "uint64" => SampleType::U64,
        "float" => SampleType::F32,
        "double" => SampleType::F64,
        _ => return Err(format!("its data type, {name}, is not supported")),
    })
}

/// Axes that are not in space are channels or, if they come after space and are of no special kind, time.
fn axes(header: &Header, rank: usize) -> Result<Vec<Axis>, String> {
    Axis::defaults(rank)?;
    let (kinds, directions) = (header.list::<String>("kinds")?, header.vectors("space directions")?);
    if [kinds.len(), directions.len()].iter().any(|&len| len != 0 && len != rank) {
        return Err(format!("its kinds or space directions do not have one entry for each of its {rank} axes"));
    }
    let (mut axes, mut spatial) = (Vec::new(), Axis::SPACE.into_iter());
    for index in 0..rank {
        let kind = kinds.get(index).map(|kind| kind.to_lowercase()).unwrap_or_default();
        let is_general = matches!(kind.as_str(), "" | "domain" | "space" | "???" | "none");
        let in_space = kind != "time" && directions.get(index).map_or(is_general, Option::is_some);
        let may_be_time = (is_general || kind == "list") && axes.contains(&Axis::X) && !axes.contains(&Axis::Time);
        axes.push(match in_space.then(|| spatial.next()).flatten() {
            Some(axis) => axis,
            None if kind.starts_with("rgb") => Axis::Sample,
            None if kind == "time" || may_be_time => Axis::Time,
            None => Axis::Channel,
        });
    }
    axes.reverse();
    Ok(axes)
}

fn place(header: &Header, image: &mut Image) -> Result<(), String> {
    // The header lists axes from the fastest.
    let listed = Axis::SPACE.map(|axis| image.position(axis).map(|position| image.axes.len() - 1 - position));
    let directions = header.vectors("space directions")?;
    if directions.is_empty() {
        let (spacings, units) = (header.list::<f64>("spacings")?, header.quoted("units"));
        let unit_of = |at: Option<usize>| units.get(at?).copied();
        let spacing = |at: Option<usize>| {
            Some(spacings.get(at?).filter(|side| side.is_normal())? * units::factor(unit_of(at), unit_of(listed[0])))
        };
        let [x, y, z] = listed.map(spacing);
        image.set_spacing(x.unwrap_or(1.0), y.unwrap_or(1.0), z);
        image.unit = unit_of(listed[0]).and_then(units::canonical);
        return Ok(());
    }
    let vector = |parts: Option<&Vec<f64>>| {
        DVec3::from([0, 1, 2].map(|at| parts.and_then(|parts| parts.get(at)).map_or(0.0, |&part| part)))
    };
    let [x, y, z] = listed.map(|at| vector(at.and_then(|at| directions[at].as_ref())));
    let origin = vector(header.vectors("space origin")?.first().and_then(Option::as_ref));
    let toward_ras = match header.keyword("space").unwrap_or_default().trim_end_matches("-time") {
        "right-anterior-superior" | "ras" | "rast" => Some(DVec3::ONE),
        "left-anterior-superior" | "las" | "last" => Some(DVec3::new(-1.0, 1.0, 1.0)),
        "left-posterior-superior" | "lps" | "lpst" => Some(DVec3::new(-1.0, -1.0, 1.0)),
        _ => None,
    };
    image.set_transform(DAffine3::from_scale(toward_ras.unwrap_or(DVec3::ONE)) * DAffine3::from_cols(x, y, z, origin));
    image.space = if toward_ras.is_some() { Space::Anatomical } else { Space::Image };
    image.unit = header.quoted("space units").first().copied().and_then(units::canonical);
    Ok(())
}
