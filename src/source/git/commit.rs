//! Parses git's commit objects.

use gix_hash::{Kind, ObjectId};
use gix_object::CommitRef;

use crate::diagnostic::{Diagnostic, Result};
use crate::git::objects::{Objects, object_id};
use crate::model::CommitId;
use crate::model::commit::{Commit, CommitTime};
use crate::text::{encoding, lines};

/// Reads the commit with this full hash.
pub fn read(objects: &Objects, id: &CommitId) -> Result<Commit> {
    let data = objects.find(&object_id(id)?)?;
    let parsed = parse(id, &data)?;
    let author = parsed.author().map_err(|_| malformed(id))?;
    let committer = parsed.committer().map_err(|_| malformed(id))?;

    // Old histories have dates that cannot be read, and are none the worse for it.
    let [authored, committed] = [author, committer].map(|person| {
        let time = person.time().unwrap_or_default();
        CommitTime::new(time.seconds, time.offset)
    });
    let label = parsed.encoding.map(AsRef::as_ref);
    let decode = |text| encoding::as_declared(label, text);
    let message = decode(parsed.message);
    let (subject, body) = message.trim().split_once("\n\n").unwrap_or((&message, ""));

    Ok(Commit {
        id: id.clone(),
        subject: lines::one_line(subject),
        date: committed.utc_day(),
        body: body.to_owned(),
        parents: parsed
            .parents()
            .map(|parent| CommitId::from_hex(parent.to_string()))
            .collect(),
        author: format!("{} <{}>", decode(author.name), decode(author.email)),
        authored: authored.mail_date(),
        committed: committed.mail_date(),
    })
}

/// The id of the tree object for a commit's top folder.
pub fn root_tree(objects: &Objects, id: &CommitId) -> Result<ObjectId> {
    let data = objects.find(&object_id(id)?)?;
    Ok(parse(id, &data)?.tree())
}

fn parse<'a>(id: &CommitId, data: &'a [u8]) -> Result<CommitRef<'a>> {
    CommitRef::from_bytes(data, Kind::Sha1).map_err(|_| malformed(id))
}

fn malformed(id: &CommitId) -> Diagnostic {
    Diagnostic::environment(format!("commit {id} is malformed"))
        .help("run `git fsck` in its repository")
}
