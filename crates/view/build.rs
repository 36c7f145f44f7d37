//! Obtains the one release of three.js that the page uses. Without it the build goes on, and the
//! page has everything but the picture.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use ring::digest::{SHA512, digest};
use ureq::tls::{RootCerts, TlsConfig};

const ARCHIVE: &str = "three-0.185.1.tgz";
/// As npm states it.
const INTEGRITY: &str = "sha512-5aojFCXKwnjBRZvUnt3WFfEcvUJgkN5LlijRFN95hMy8WVkG4I0QNcJE+OuWvuJ0bOdStrbfXn0pkd6/QyiAlg==";
const MODULES: [&str; 3] = [
    "package/build/three.core.min.js",
    "package/build/three.module.min.js",
    "package/examples/jsm/controls/OrbitControls.js",
];
const LOCAL_COPY: &str = "PARAC_THREE_ARCHIVE";
const REGISTRY: [&str; 2] = ["npm_config_registry", "NPM_CONFIG_REGISTRY"];
const CONNECTING: Duration = Duration::from_secs(15);
const LOADING: Duration = Duration::from_secs(180);

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    for name in REGISTRY.into_iter().chain([LOCAL_COPY]) {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").context("cargo sets OUT_DIR")?);
    let target = |module: &Path| folder.join(module.file_name().unwrap_or_default());
    let archive = match env::var_os(LOCAL_COPY) {
        Some(path) => checked(fs::read(&path).with_context(|| path.display().to_string())?)?,
        None => match download().and_then(checked) {
            Ok(archive) => archive,
            Err(error) => {
                println!(
                    "cargo::warning=`parac view` will show no picture, since three.js is missing: \
                     {error}. Set {LOCAL_COPY} to the full path of a copy of npm's {ARCHIVE}, or \
                     run `cargo clean --release -p parac-view` and build again when online."
                );
                return Ok(MODULES.iter().try_for_each(|it| fs::write(target(it.as_ref()), ""))?);
            }
        },
    };
    for entry in tar::Archive::new(GzDecoder::new(&archive[..])).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if MODULES.iter().any(|it| path == Path::new(it)) {
            entry.set_preserve_mtime(false);
            entry.unpack(target(&path))?;
        }
    }
    Ok(())
}

fn checked(archive: Vec<u8>) -> Result<Vec<u8>> {
    let found = format!("sha512-{}", BASE64_STANDARD.encode(digest(&SHA512, &archive)));
    ensure!(found == INTEGRITY, "the file is not {ARCHIVE}: its checksum differs");
    Ok(archive)
}

fn download() -> Result<Vec<u8>> {
    ensure!(env::var("CARGO_NET_OFFLINE").as_deref() != Ok("true"), "CARGO_NET_OFFLINE is set");
    let url = format!("{}/three/-/{ARCHIVE}", registry().trim_end_matches('/'));
    #[allow(deprecated, reason = "the archive is public, and its checksum is tested")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(provider.into()).build();
    let settings = ureq::config::Config::builder().tls_config(tls);
    let settings = settings.timeout_connect(Some(CONNECTING)).timeout_global(Some(LOADING));
    Ok(settings.build().new_agent().get(&url).call()?.body_mut().read_to_vec()?)
}

/// The one that npm would ask.
fn registry() -> String {
    let in_settings = || {
        let settings = fs::read_to_string(env::home_dir()?.join(".npmrc")).ok()?;
        let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
        let (_, value) = pairs.rfind(|(key, _)| key.trim() == "registry")?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    };
    let chosen = REGISTRY.iter().find_map(|name| env::var(name).ok()).or_else(in_settings);
    chosen.unwrap_or_else(|| "https://registry.npmjs.org".into())
}
