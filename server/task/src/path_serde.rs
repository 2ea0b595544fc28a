//! Serializes paths as OS strings, because serde rejects a path that is not UTF-8.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.as_os_str()))
}

pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    Ok(Vec::<OsString>::deserialize(deserializer)?.into_iter().map(PathBuf::from).collect())
}

pub mod overlays {
    use super::*;

    type Overlay = (PathBuf, String);

    pub fn serialize<S: Serializer>(
        overlays: &[Overlay],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(overlays.iter().map(|(path, text)| (path.as_os_str(), text)))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<Overlay>, D::Error> {
        let overlays = Vec::<(OsString, String)>::deserialize(deserializer)?;
        Ok(overlays.into_iter().map(|(path, text)| (path.into(), text)).collect())
    }
}
