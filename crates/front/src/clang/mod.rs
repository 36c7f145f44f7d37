//! A small safe wrapper over libclang. Cursors and types borrow the tree that they came from, and
//! none of them can leave the thread on which the library was made current.

#![allow(unsafe_code, non_upper_case_globals)]

mod cursor;
mod types;

pub use cursor::{Constant, Cursor, Kind, StorageClass};
pub use types::{ClangType, Shape};

use crate::FrontError;
use clang_sys::*;
use std::env;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

static LIBRARY: OnceLock<Result<Arc<SharedLibrary>, FrontError>> = OnceLock::new();

/// Loads libclang and returns its path. Searching for it takes several times as long as loading
/// it, so pass the path from an earlier run if there is one. `LIBCLANG_PATH` overrides both.
///
/// The first call, which [`parse`](crate::parse) makes if nobody has, changes the environment: no
/// other thread may be reading it from C meanwhile.
pub fn load_libclang(remembered: Option<&Path>) -> Result<PathBuf, FrontError> {
    let library = LIBRARY.get_or_init(|| load(remembered)).clone()?;
    let path = library.path().to_owned();
    set_library(Some(library));
    if clang_Cursor_getVarDeclInitializer::is_loaded() {
        Ok(path)
    } else {
        Err(FrontError::LibclangTooOld(path))
    }
}

fn load(remembered: Option<&Path>) -> Result<Arc<SharedLibrary>, FrontError> {
    const PATH: &str = "LIBCLANG_PATH";
    // libclang would parse on a thread of its own, whose 8 MB stack deep nesting overflows.
    // SAFETY: Rust's own readers take a lock, libclang is not loaded yet, and `load_libclang`
    // asks its caller to rule out other readers.
    unsafe { env::set_var("LIBCLANG_NOTHREADS", "1") };
    let hinted = remembered.filter(|_| env::var_os(PATH).is_none()).and_then(|path| {
        // SAFETY: as above.
        unsafe { env::set_var(PATH, path) };
        let library = load_manually();
        // SAFETY: as above; nothing has called the library yet.
        unsafe { env::remove_var(PATH) };
        library.ok()
    });
    hinted.map_or_else(load_manually, Ok).map(Arc::new).map_err(FrontError::LibclangMissing)
}

/// A parsed file.
pub struct Tree {
    index: CXIndex,
    unit: CXTranslationUnit,
}

impl Tree {
    pub fn parse(text: &[u8], arguments: &[String]) -> Result<Self, FrontError> {
        load_libclang(None)?;
        let name = c"preprocessed.c";
        let arguments: Vec<_> = arguments.iter().flat_map(|it| CString::new(&**it)).collect();
        let pointers: Vec<_> = arguments.iter().map(|it| it.as_ptr()).collect();
        let mut file = CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        };
        // SAFETY: the library is current on this thread.
        let mut tree = Self { index: unsafe { clang_createIndex(0, 0) }, unit: null_mut() };
        // SAFETY: every pointer is valid for the call, and libclang copies the text.
        let code = unsafe {
            clang_parseTranslationUnit2(
                tree.index,
                name.as_ptr(),
                pointers.as_ptr(),
                pointers.len() as _,
                &mut file,
                1,
                CXTranslationUnit_KeepGoing,
                &mut tree.unit,
            )
        };
        if code == CXError_Success { Ok(tree) } else { Err(FrontError::LibclangFailed(code)) }
    }

    pub fn root(&self) -> Cursor<'_> {
        // SAFETY: the unit is alive.
        Cursor::new(unsafe { clang_getTranslationUnitCursor(self.unit) })
    }

    /// Where the text is not C that libclang accepts.
    pub fn errors(&self) -> Vec<Location<'_>> {
        // SAFETY: the unit is alive.
        let count = unsafe { clang_getNumDiagnostics(self.unit) };
        // SAFETY: the index is in range, and the location outlives its diagnostic.
        let error = |index| unsafe {
            let diagnostic = clang_getDiagnostic(self.unit, index);
            let is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
            let location = Location::new(clang_getDiagnosticLocation(diagnostic));
            clang_disposeDiagnostic(diagnostic);
            is_error.then_some(location)
        };
        (0..count).filter_map(error).collect()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the tree any more, and a null unit is allowed.
        unsafe {
            clang_disposeTranslationUnit(self.unit);
            clang_disposeIndex(self.index);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Location<'t>(CXSourceLocation, PhantomData<&'t Tree>);

impl Location<'_> {
    fn new(raw: CXSourceLocation) -> Self {
        Self(raw, PhantomData)
    }

    /// In bytes of the text.
    pub fn offset(self) -> u32 {
        let mut offset = 0;
        // SAFETY: the tree is alive, and null skips a result.
        unsafe {
            clang_getExpansionLocation(self.0, null_mut(), null_mut(), null_mut(), &mut offset);
        }
        offset
    }

    /// As the line markers have them.
    pub fn file_and_line(self) -> (String, u32) {
        let (mut file, mut line) = (CXString::default(), 0);
        // SAFETY: the tree is alive, null skips a result, and the string is ours.
        unsafe {
            clang_getPresumedLocation(self.0, &mut file, &mut line, null_mut());
            (take_string(file), line)
        }
    }

    /// Also true inside the expansion of a system header's macro.
    pub fn is_in_system_header(self) -> bool {
        // SAFETY: the tree is alive.
        unsafe { clang_Location_isInSystemHeader(self.0) != 0 }
    }
}

/// # Safety
/// libclang returned the string, and nobody else disposes of it.
unsafe fn take_string(string: CXString) -> String {
    // SAFETY: by the contract; the characters are copied before they are freed.
    unsafe {
        let characters = clang_getCString(string);
        let text = if characters.is_null() { c"" } else { CStr::from_ptr(characters) };
        let text = text.to_string_lossy().into_owned();
        clang_disposeString(string);
        text
    }
}
