//! Whose branch or tag a name is: the remote's when online, and that of the right clone offline.

use std::io;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::Stdio;

use crate::support::*;

/// A project on `../up`, which is served on the loopback interface with the folders beside it.
struct Served {
    s: Sandbox,
    /// The URL of the sandbox's folder.
    url: String,
    pin: String,
}

impl Served {
    fn new() -> Self {
        let s = Sandbox::new(&[("a", "1\n")]);
        let pin = s.sh("git -C ../up rev-parse HEAD");
        let url = serve(&s);
        s.replace("fixstack.yaml", "../up", &format!("{url}/up"));
        Self { s, url, pin }
    }

    /// Makes `../fork`, whose `main` is one commit ahead, and a layer of it. Returns that commit.
    fn add_fork(&self) -> String {
        let commit = self.s.sh(
            "git clone -q ../up ../fork; cd ../fork; git remote remove origin
            echo fork > g; git add g; git commit -qm Fork; git rev-parse HEAD",
        );
        let layers = format!(
            "layers: [{{name: fork, git: '{}/fork', rev: main}}]\n",
            self.url
        );
        self.s.append("fixstack.yaml", &layers);
        commit
    }

    fn clone(&self, options: &str, repository: &str, folder: &str) {
        let url = &self.url;
        self.s.sh(&format!(
            "git clone -q {options} {url}/{repository} ../{folder}"
        ));
    }

    /// The commit at which a forecast with these arguments ends.
    #[track_caller]
    fn end_of(&self, arguments: &str) -> String {
        let run = self.s.ok(&format!("forecast {arguments}"));
        run.json["to"].as_str().unwrap().to_owned()
    }

    fn cached_names(&self) -> String {
        self.s.sh("cd ../cache/fixstack/git/*/
            git for-each-ref --format='%(refname)' | grep -v refs/pins | xargs")
    }
}

/// Gives each connection to a `git daemon` of its own, which ends with it. Returns the URL.
fn serve(s: &Sandbox) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}", listener.local_addr().unwrap());
    let mut daemon = s.command("git");
    daemon.args([
        "daemon",
        "--inetd",
        "--export-all",
        "--log-destination=none",
    ]);
    daemon.arg(format!("--base-path={}", s.path("../").display()));

    std::thread::spawn(move || -> io::Result<()> {
        loop {
            let (stream, _) = listener.accept()?;
            daemon.stdin(OwnedFd::from(stream.try_clone()?));
            daemon.stdout(OwnedFd::from(stream));
            daemon.status()?;
            // The command holds the connection open until it is given another.
            daemon.stdin(Stdio::null()).stdout(Stdio::null());
        }
    });
    url
}

#[test]
fn online_every_kind_of_name_is_current_whatever_a_clone_says() {
    let served = Served::new();
    let s = &served.s;
    s.sh("cd ../up; git tag -am One v1; git tag 20260101; git update-ref refs/pull/7/head HEAD");
    served.clone("--mirror", "up", "clone");
    let names = [
        "main",
        "HEAD",
        "@",
        "v1",
        "v1^{}",
        "20260101",
        "origin/main",
        "refs/heads/main",
        "refs/tags/v1",
        "refs/pull/7/head",
        "pull/7/head",
    ];
    for name in names {
        assert_eq!(served.end_of(name), served.pin, "{name}");
    }

    let second = s.commit("Second", &[("a", "2\n")]);
    let tip = s.commit("Third", &[("a", "3\n")]);
    s.sh("cd ../up; git tag -fam Two v1; git tag -f 20260101
        git update-ref refs/pull/7/head HEAD");

    for name in names {
        assert_eq!(
            served.end_of(&format!("{name} --reference ../clone")),
            tip,
            "{name}"
        );
    }
    assert_eq!(served.end_of("main~1 --reference ../clone"), second);
    assert_eq!(served.end_of("v1 --offline"), tip);
    assert_eq!(served.end_of("HEAD^ --offline"), second);
}

#[test]
fn what_a_reference_has_is_not_downloaded_and_the_cache_outlives_it() {
    let served = Served::new();
    let s = &served.s;
    served.clone("", "up", "clone");

    assert_eq!(served.end_of("main --reference ../clone"), served.pin);
    assert!(!s.path("../cache/fixstack/git").exists());

    // The server loses the first version of the file, so it cannot have sent that.
    let tip = s.commit("Second", &[("b", "2\n")]);
    s.sh("cd ../up; rm -f .git/objects/$(git rev-parse HEAD:a | sed 's|..|&/|')");
    s.ok("bump main --reference ../clone");

    s.sh("rm -rf ../clone .fixstack; fixstack apply --offline");
    assert_eq!(s.tree("a") + &s.tree("b"), "1\n2\n");
    assert_contains(&s.read("fixstack.yaml"), &tip);
}

#[test]
fn deleted_names_leave_the_cache_and_their_commits_stay() {
    let served = Served::new();
    let s = &served.s;
    s.sh("git -C ../up checkout -qb release");
    s.commit("Release", &[("a", "release\n")]);
    s.sh("git -C ../up tag old; git -C ../up checkout -q main; fixstack bump release");

    s.sh("cd ../up; git branch -qD release; git tag -d old; git branch release/1");
    s.exits(2, "bump release").says("cannot find `release`");

    let names = "refs/remotes/origin/HEAD refs/remotes/origin/main refs/remotes/origin/release/1";
    assert_eq!(served.cached_names(), names);
    s.exits(3, "bump old --offline").says("cannot find `old`");
    s.sh("git -C ../cache/fixstack/git/*/ gc -q --prune=now; rm -r .fixstack");
    s.ok("apply --offline");
    assert_eq!(s.tree("a"), "release\n");
}

#[test]
fn a_cache_with_a_frozen_branch_heals() {
    let served = Served::new();
    let s = &served.s;
    s.ok("apply");
    let pin = &served.pin;
    s.sh(&format!(
        "git -C ../cache/fixstack/git/*/ update-ref refs/heads/main {pin}"
    ));

    let tip = s.commit("Next", &[("a", "2\n")]);

    assert_eq!(served.end_of("main"), tip);
    assert_eq!(served.end_of("--offline"), tip);
    assert_eq!(
        served.cached_names(),
        "refs/remotes/origin/HEAD refs/remotes/origin/main"
    );
}

#[test]
fn an_unreachable_remote_is_reported_for_a_name_and_not_for_a_hash() {
    let served = Served::new();
    let s = &served.s;
    let tip = s.commit("Next", &[("a", "2\n")]);
    served.clone("", "up", "clone");
    s.sh("mv ../up ../gone");

    s.ok("bump main --dry-run --reference ../clone")
        .says(&format!("`main` is taken as last seen, at {}", &tip[..8]));
    s.exits(3, "bump main").says("git cannot fetch from");

    assert_eq!(
        served.end_of(&format!("{} --reference ../clone", &tip[..8])),
        tip
    );
    assert_eq!(
        served.end_of(&format!("{tip}~1 --reference ../clone")),
        served.pin
    );
    assert_eq!(served.end_of("main --reference ../clone --offline"), tip);
}

#[test]
fn offline_a_clone_answers_with_what_it_fetched_however_its_remote_is_spelled() {
    let served = Served::new();
    let s = &served.s;
    served.clone("--origin upstream", "up", "clone");
    let tip = s.commit("Next", &[("a", "2\n")]);
    s.sh(
        "cd ../clone; git fetch -q; git commit -q --allow-empty -m Mine
        git config url.https://127.0.0.1/.insteadOf here:",
    );

    for url in [
        "https://127.0.0.1/Up.git/",
        "git@127.0.0.1:up.git",
        "here:up",
    ] {
        s.sh(&format!("git -C ../clone remote set-url upstream {url}"));
        for name in ["", "main", "refs/heads/main", "upstream/main"] {
            let end = served.end_of(&format!("{name} --offline --reference ../clone"));
            assert_eq!(end, tip, "{url} {name}");
        }
    }
}

#[test]
fn offline_the_later_of_a_clone_and_the_cache_answers() {
    let served = Served::new();
    served.clone("--bare", "up", "clone");
    assert_eq!(served.end_of("--offline --reference ../clone"), served.pin);

    let tip = served.s.commit("Next", &[("a", "2\n")]);
    served.s.ok("forecast");

    assert_eq!(served.end_of("--offline --reference ../clone"), tip);
}

#[test]
fn a_clone_of_upstream_does_not_answer_for_the_fork_nor_the_reverse() {
    let served = Served::new();
    let s = &served.s;
    let fork_tip = served.add_fork();
    let upstream_tip = s.commit("Next", &[("a", "2\n")]);
    served.clone("", "up", "of-up");
    served.clone("", "fork", "of-fork");

    s.exits(3, "apply --offline --reference ../of-up")
        .says("is a clone of 127.0.0.1/up, so its names do not count");
    s.ok("apply --offline --reference ../of-up --reference ../of-fork");
    assert_eq!(s.tree("g"), "fork\n");
    s.exits(3, "bump main --offline --reference ../of-fork")
        .says("is a clone of 127.0.0.1/fork");

    s.sh(&format!(
        "git -C ../of-fork remote add -f upstream {}/up",
        served.url
    ));
    let in_both = "main --offline --reference ../of-fork";
    assert_eq!(served.end_of(in_both), upstream_tip);
    s.sh("git -C ../of-fork remote set-head upstream --delete");
    s.exits(3, "forecast --offline --reference ../of-fork")
        .says("git remote set-head");
    assert_eq!(served.end_of(&format!("{in_both} --layer fork")), fork_tip);
}

#[test]
fn history_tells_whose_a_mirror_without_remotes_is() {
    let served = Served::new();
    let s = &served.s;
    let fork_tip = served.add_fork();
    let upstream_tip = s.commit("Next", &[("a", "2\n")]);
    s.sh("git -C ../up fetch -q ../fork main:refs/pull/1/head");
    let doubt = "which seems to be another repository's";

    s.exits(3, "apply --offline --reference ../up").says(doubt);
    s.sh("fixstack apply --reference ../up");
    assert_eq!(s.tree("g"), "fork\n");

    s.exits(3, "bump main --layer fork --offline --reference ../up")
        .says(doubt);
    s.exits(3, "bump main --offline --reference ../fork")
        .says(doubt);
    let fork_first = "main --offline --reference ../fork --reference ../up";
    assert_eq!(served.end_of(fork_first), upstream_tip);
    let upstream_first = "main --layer fork --offline --reference ../up --reference ../fork";
    assert_eq!(served.end_of(upstream_first), fork_tip);

    let merge = s.sh("cd ../up; git merge -q --no-edit refs/pull/1/head; git rev-parse HEAD");
    assert_eq!(served.end_of("main --offline --reference ../up"), merge);
}

#[test]
fn a_layer_checked_against_an_unreachable_upstream_says_so() {
    let served = Served::new();
    let s = &served.s;
    served.add_fork();
    served.clone("", "up", "clone");
    s.ok("apply --reference ../clone");
    s.sh("git -C ../fork commit -q --allow-empty -m More; mv ../up ../gone");

    s.ok("bump main --layer fork --reference ../clone")
        .says("checked against upstream's branch as it was last fetched");
}
