//! Paths: their spellings, and their form in JSON, which cannot hold one that is not Unicode.

use std::path::{Component, Path, PathBuf};

use serde::{Deserializer, Serialize, Serializer};

/// `path` without links, or as it is if it does not exist.
pub fn canonical(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.components().collect())
}

/// `path` without `..`, by its text alone.
pub fn normal(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// `path` relative to `base`, with forward slashes.
pub fn relative(path: &Path, base: &Path) -> Option<String> {
    let parts: Vec<_> =
        path.strip_prefix(base).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

/// `path` as Git Bash takes it in `PATH`, where `C:` would be two entries.
pub fn for_posix_shell(path: &Path) -> String {
    let text = path.display().to_string();
    match text.split_once(":\\") {
        Some((drive, rest)) if cfg!(windows) => {
            format!("/{}/{}", drive.to_lowercase(), rest.replace('\\', "/"))
        }
        _ => text,
    }
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn is_markdown(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// Whether `path` is relative, and cannot lead out of the directory that it is joined to.
pub fn stays_inside(path: &str) -> bool {
    path.len() < 300
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// For `#[serde(with = "paths")]`: a string, or the bytes of a path that is not one.
pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    match path.to_str() {
        Some(text) => serializer.serialize_str(text),
        None => path.as_os_str().as_encoded_bytes().serialize(serializer),
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    let bytes: Vec<u8> = serde_bytes::deserialize(deserializer)?;
    #[cfg(unix)]
    return Ok(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into());
    #[cfg(not(unix))]
    return Ok(String::from_utf8_lossy(&bytes).into_owned().into());
}

/// For `#[serde(with = "paths::optional")]`.
pub mod optional {
    use serde::Deserialize;

    use super::{Deserializer, PathBuf, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Stored(#[serde(with = "super")] PathBuf);

    pub fn serialize<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
        path.clone().map(Stored).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
        Ok(Option::<Stored>::deserialize(from)?.map(|stored| stored.0))
    }
}
