//! Writes the manifest of a new project, and the rules that git needs for its files.

use std::collections::BTreeSet;
use std::path::Path;

use super::cmake_source::{CmakeSource, SourceKeys, archive_keys, git_keys};
use super::host_files::HostFileSearch;
use super::pin_copies::PinCopy;
use super::request::InitRequest;
use super::submodule_source;
use super::upstream_file::UpstreamFile;
use super::versioned_source;
use crate::diagnostic::{self, Cause, Diagnostic};
use crate::engine::records::schema;
use crate::engine::{Committed, Workspace, plans};
use crate::evaluate::{Context, Evaluator, Result, omissions, pins};
use crate::model::features::Features;
use crate::model::manifest::{Manifest, SPARE_PATCHES};
use crate::model::overlay::Overlay;
use crate::model::suite::Framework;
use crate::model::yaml::Document;
use crate::model::yaml::edit::{flow, quoted};
use crate::model::{Location, resolution};
use crate::project::{FIXES, Files, HOST, LOCAL_FIXES_MD, LOCK, MANIFEST, Project, WORK};
use crate::sys::fs;
use crate::tree::TreePath;
use crate::verify::suite;

pub struct NewProject {
    pub committed: Committed,
    /// The places where the host states the pin.
    pub pins: Vec<PinCopy>,
    /// The test framework that the manifest proposes.
    pub framework: Option<Framework>,
}

/// Makes the context's folder a project.
pub fn create(context: &Context, request: &InitRequest<'_>) -> Result<NewProject> {
    // A relative location may go up from the folder, which then has to exist.
    let root = &context.folder;
    let new_folders: Vec<&Path> = root.ancestors().take_while(|it| !it.exists()).collect();
    fs::create_folder(root)?;
    create_in_folder(context, request).inspect_err(|_| {
        for folder in new_folders {
            // This fails unless the folder is still empty.
            _ = std::fs::remove_dir(folder);
        }
    })
}

fn create_in_folder(context: &Context, request: &InitRequest<'_>) -> Result<NewProject> {
    let root = &context.folder;
    let files = Files::new(root);
    if let Some(document) = files.yaml(MANIFEST)? {
        let error = Diagnostic::invalid("this folder is a project already").in_file(document.file);
        return Err(error
            .help("edit the manifest, or start in another folder")
            .into());
    }

    let source = source_and_layers(context, request)?;
    let text = manifest(context, request, &with_shape(&source.text, request)?)?;
    let manifest = read(&text)?;
    if manifest.source.location().has_secret() {
        let warning = Diagnostic::finding(
            "the source's URL has a password or a token, and this file gets committed",
        );
        context.warn(warning.in_file(MANIFEST).help(
            "take the login out of the URL, and give it to git's credential helper or to ~/.netrc",
        ));
    }
    let mut changes = schema::files();
    changes.write(MANIFEST, text.clone());
    if request.subdir.is_some() || request.has_submodules {
        check_tree(context, Files::new(root).with(&changes))?;
    }

    let framework = framework_of_source(context, Files::new(root).with(&changes))?;
    if let Some(framework) = framework {
        changes.write(
            MANIFEST,
            format!("{text}suite: {{framework: {framework}}}\n"),
        );
    }

    let ignored = [format!("/{WORK}"), format!("/{HOST}")];
    changes.write(".gitignore", with_lines(&files, ".gitignore", &ignored)?);

    // A patch that holds CRLF lines must not be converted on its way into version control.
    let exact = [manifest.patches(), resolution::FOLDER].map(|name| format!("/{name}/** -text"));
    let generated = [LOCAL_FIXES_MD, LOCK].map(|name| format!("/{name} linguist-generated"));
    let mut attributes = [exact, generated].concat();
    attributes.extend(request.path.and_then(folder_attribute));
    let attributes = with_lines(&files, ".gitattributes", &attributes)?;
    changes.write(".gitattributes", attributes);

    let workspace = Workspace::to_write_at(context, root.clone())?;
    let committed = plans::create(&workspace, &changes).commit("init")?;
    // What git does to the folder depends on the attributes that have just been written.
    if let Some(path) = request.path {
        let warnings = context
            .sources(root, &[])?
            .folder_warnings(&Location::new(path));
        context.warnings.extend(warnings);
    }

    Ok(NewProject {
        committed,
        pins: source.pins,
        framework,
    })
}

/// The rule that keeps a checkout from converting a source folder, if that lies in the project.
fn folder_attribute(location: &str) -> Option<String> {
    let folder = TreePath::new(location.trim_end_matches('/')).ok()?;
    let pattern = globset::escape(&folder).replace(' ', "[[:space:]]");
    Some(format!("/{pattern}/** -text"))
}

/// Adds `repository`, `subdir` and `submodules` to the manifest's text, at the end of `source`.
fn with_shape(keys: &str, request: &InitRequest<'_>) -> diagnostic::Result<String> {
    let mut added = String::new();
    if let Some(repository) = request.repository {
        added += &format!("  repository: {}\n", quoted(repository));
    }
    if let Some(subdir) = request.subdir {
        added += &format!("  subdir: {}\n", quoted(&TreePath::new(subdir)?));
    }
    if request.has_submodules {
        added += "  submodules: true\n";
    }

    let end = keys
        .find("\nlayers:")
        .map_or(keys.len(), |newline| newline + 1);
    Ok(format!("{}{added}{}", &keys[..end], &keys[end..]))
}

/// A project can begin without its source at hand, and then gets no proposal. It cannot begin on an
/// archive that fails the host's checksum.
fn framework_of_source(context: &Context, files: Files) -> diagnostic::Result<Option<Framework>> {
    let detect = || {
        let evaluator = Evaluator::new(context, &files)?;
        let pins = pins::of_manifest(&Project::load(files.clone())?, &evaluator.sources)?;
        suite::detect(&evaluator.sources.tree(&pins.source)?)
    };
    match detect() {
        Err(error) if error.is_caused_by(&Cause::WrongChecksum) => {
            Err(error.help("get the archive again, or mend the checksum in the host's file"))
        }
        detected => Ok(detected.ok().flatten()),
    }
}

/// Refuses a folder or a submodule that cannot be had, before anything is written.
fn check_tree(context: &Context, files: Files) -> diagnostic::Result<()> {
    let evaluator = Evaluator::new(context, &files)?;
    let project = Project::load(files)?;
    let pins = pins::of_manifest(&project, &evaluator.sources)?;
    let tree = evaluator.sources.tree(&pins.source)?;

    let links = omissions::of_links(&project, &tree, BTreeSet::new)?;
    context.warnings.extend(links);
    Ok(())
}

fn manifest(
    context: &Context,
    request: &InitRequest<'_>,
    source: &str,
) -> diagnostic::Result<String> {
    let root = &context.folder;
    let folder_name = root.file_name().unwrap_or_default().to_string_lossy();
    let name = request.name.unwrap_or(&folder_name);

    let mut text = format!("# yaml-language-server: $schema={FIXES}/schema/manifest.json\n");
    text += &format!("format: 1\nname: {}\n{source}", quoted(name));

    if !request.overlays.is_empty() {
        text += "overlays:\n";
    }
    for overlay in request.overlays {
        if !root.join(overlay.folder()).is_dir() {
            let message = format!("the overlay {} is not a folder", overlay.dir);
            return Err(Diagnostic::invalid(message)
                .help("give the way to it from the project's root, or make the folder first"));
        }
        text += &overlay_item(overlay);
    }

    // A folder that has files is the host's, and its build may copy all that lies there.
    if !fs::is_empty_folder(&root.join(read(&text)?.patches())) {
        text += &format!("patches: {}\n", spare_folder(root));
    }
    Ok(text)
}

fn read(text: &str) -> diagnostic::Result<Manifest> {
    Manifest::read(&Document::new(MANIFEST, text.as_bytes())?)
}

fn spare_folder(root: &Path) -> String {
    let mut folder = SPARE_PATCHES.to_owned();
    let mut attempt = 1;
    while !fs::is_empty_folder(&root.join(&folder)) {
        attempt += 1;
        folder = format!("{SPARE_PATCHES}-{attempt}");
    }
    folder
}

fn source_and_layers(
    context: &Context,
    request: &InitRequest<'_>,
) -> diagnostic::Result<SourceKeys> {
    let sources = context.sources(&context.folder, &[])?;

    if let Some(keys) = versioned_source::keys(context, &sources, request)? {
        return Ok(keys.into());
    }
    if let Some(archive) = request.archive {
        let sha256 = sources.archive_digest(&Location::new(archive))?;
        return Ok(archive_keys(archive, sha256.as_str()).into());
    }
    if let Some(path) = request.path {
        sources.scan_folder(&Location::new(path))?;
        return Ok(format!("source:\n  path: {}\n", quoted(path)).into());
    }

    if let Some(keys) = submodule_source::keys(context, &sources, request)? {
        return Ok(keys.into());
    }

    let search = HostFileSearch {
        context,
        from: request.from,
        dependency: request.dependency,
        overlays: request.overlays,
        has_git: request.git.is_some(),
        has_rev: request.rev.is_some(),
    };
    let found = search.run()?;
    let mut keys: SourceKeys = match (&found.cmake, &found.upstream, request.git) {
        (Some(file), ..) if request.rev.is_some() => {
            return Err(
                Diagnostic::invalid("--rev and the CMake file both name the pin")
                    .in_file(fs::relative(&context.folder, file))
                    .help("leave out --rev, or else --from and --dependency"),
            );
        }
        (Some(file), ..) => {
            let source = CmakeSource {
                context,
                path: file,
                dependency: found.dependency.as_deref(),
                git: request.git,
                overlays: request.overlays,
            };
            source.keys()?
        }
        (None, Some(upstream), git) => upstream.source_keys(context, git, request.rev)?.into(),
        (None, None, Some(git)) => {
            let rev = request.rev.unwrap_or("HEAD");
            let commit = sources.resolve(&Location::new(git), rev, None)?;
            git_keys(git, commit.as_str()).into()
        }
        (None, None, None) => {
            return Err(Diagnostic::invalid("the project needs a source").help(
                "give --git URL, --archive URL, --path DIR, or --from an UPSTREAM or CMake file",
            ));
        }
    };

    let has_own_pin = found.cmake.is_some() || request.rev.is_some();
    if let Some(upstream) = found
        .upstream
        .filter(|it| has_own_pin || it.pin().is_some())
    {
        keys.text += &upstream.layer_keys(&features_of_fork(context, request, &upstream))?;
    }
    Ok(keys)
}

/// The fork is built where its overlay is copied.
fn features_of_fork(
    context: &Context,
    request: &InitRequest<'_>,
    upstream: &UpstreamFile,
) -> Features {
    let folder = fs::way_to(&context.folder, upstream.folder());
    let own = request.overlays.iter().find(|it| it.folder() == folder);
    let features = own.map(Overlay::features).unwrap_or_default();
    features.union(&context.features).cloned().collect()
}

/// One of git's lists of patterns, with those of these lines added that it lacks. Each line starts
/// with a slash, and the same line without it will do.
fn with_lines(files: &Files, file: &str, lines: &[String]) -> diagnostic::Result<String> {
    let old = files.text(file)?.unwrap_or_default();
    let mut text: String = old.lines().flat_map(|line| [line, "\n"]).collect();
    for line in lines {
        let bare = line.trim_start_matches('/');
        let says_it = |old: &str| old.trim_start_matches('/').starts_with(bare);
        if !old.lines().any(says_it) {
            text += &format!("{line}\n");
        }
    }
    Ok(text)
}

/// The overlay as an item of the manifest's list.
fn overlay_item(overlay: &Overlay) -> String {
    let mut keys = format!("dir: {}", quoted(&overlay.dir));
    if !overlay.features.is_empty() {
        keys += &format!(", features: {}", flow(&overlay.features.to_vec().into()));
    }
    if let Some(prefix) = &overlay.prefix {
        keys += &format!(", prefix: {}", quoted(prefix));
    }
    format!("  - {{{keys}}}\n")
}
