#!/bin/sh
# Writes the projects in this folder. The arguments are the programs of c838208 and of c6e7077.
set -eu
first=$(realpath "$1")
second=$(realpath "$2")
out=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export XDG_CACHE_HOME="$scratch/cache" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
for role in AUTHOR COMMITTER; do
  export "GIT_${role}_NAME=test" "GIT_${role}_EMAIL=test@example.org"
  export "GIT_${role}_DATE=2026-01-01T00:00:00Z"
done
tree=.fixstack/tree

# Prints the lines 1 to 30, changed by a sed script.
lines() {
  seq 30 | sed "${1:-}"
}

# Prints function $1, which is like every other but for its step $2.
alike() {
  printf 'int %s(int n) {\n  a();\n  b();\n  c();\n  int t = %s;\n  d();\n  e();\n  f();\n}\n' "$1" "$2"
}

first_function() {
  printf 'void first() {\n  step0(%s);\n\n  step1();\n}\n\n' "$1"
}

second_function() {
  printf 'void second() {\n  b0();\n  step0(%s);\n  step1();\n}\n\n' "$1"
}

commit() {
  git add -A
  git commit -q -m "$1"
  git rev-parse HEAD
}

# Writes record $1, whose further keys are $2.
record() {
  printf 'title: Fix %s\nrationale: Because.\nuntested: x\nupstream: {status: candidate}\n%b\n' \
    "$1" "$2" > "fixes/000$1-f.yaml"
}

# Writes fix $1, which changes file $2 from `lines $3` to `lines $4`.
fix() {
  lines "$3" > ../old
  lines "$4" > ../new
  diff -u --label "a/$2" --label "b/$2" ../old ../new > "patches/$1.patch" || true
  record "$1" "patch: patches/$1.patch"
}

# Starts project $1 on pin $2.
begin() {
  mkdir -p "$scratch/$1/fixes" "$scratch/$1/patches"
  cd "$scratch/$1"
  printf 'format: 1\nname: test\nsource:\n  git: ../up\n  rev: "%s"\n' "$2" > fixstack.yaml
}

# Runs a command of the second release that must stop at a conflict.
stops() {
  status=0
  "$second" "$@" || status=$?
  test "$status" = 1
  test -f .fixstack/state/session
}

# Copies the current project here, without its caches and without what would confuse git.
keep() {
  rm -rf "${out:?}/$1"
  cp -R . "$out/$1"
  cd "$out/$1"
  rm -f .gitattributes
  if [ -d .fixstack ]; then
    mv .fixstack work
    rm -rf work/.git* work/tree/.git work/logs work/build work/scratch work/state/memo
  fi
  cd "$OLDPWD"
}

git init -q -b main "$scratch/up"
cd "$scratch/up"
lines > a
lines > b
{ alike rows 'n / 8'; alike cols 'n / TILE'; } > x.c
printf 'void f(int a) {\n  if (a) {\n    go();\n  }\n}\n' > g.c
{ first_function ''; echo 'void last() {}'; } > m.c
pin=$(commit Start)

git checkout -q -b fork
{ first_function ''; second_function ''; echo 'void last() {}'; } > m.c
fork=$(commit Fork)
git checkout -q -b taken "$pin"
{ first_function ctx; second_function ctx; echo 'void last() {}'; } > m.c
taken=$(commit 'Take it')
git checkout -q -b dos "$pin"
echo 'a text eol=crlf' > .gitattributes
dos=$(commit Attributes)

git checkout -q main
lines '5s/.*/theirs/; 25s/.*/up/' > a
{ alike rows 'n >> 3'; alike cols 'n / TILE'; } > x.c
commit Clash
git fast-export --all > "$out/upstream.stream"

begin worked "$pin"
echo 'overlays: [{dir: copies}]' >> fixstack.yaml
echo 'name: box' > fixstack.local.yaml
for file in a b; do
  "$second" new "Fix $file"
  lines "5s/.*/five/" > "$tree/$file"
  "$second" capture
  sed -i.bak "s/^untested:.*/tests: [{name: has-five, present: five, in: [$file]}]/" fixes/*-$file.yaml
  rm fixes/*.bak
done
"$second" verify --prove --record
"$second" mark 1 candidate
lines '5s/.*/five/; 20s/.*/uncaptured/' > $tree/b
keep worked

begin twin "$pin"
{
  printf -- '--- a/x.c\n+++ b/x.c\n@@ -11,7 +11,7 @@ int cols(int n) {\n'
  printf '   a();\n   b();\n   c();\n-  int t = n / 8;\n+  int t = (n + 7) / 8;\n   d();\n   e();\n   f();\n'
} > patches/1.patch
record 1 'patch: patches/1.patch'
{ alike rows '(n + 7) / 8'; alike cols 'n / TILE'; } > ../old
{ alike rows '(n + 7) / 8u'; alike cols 'n / TILE'; } > ../new
diff -u --label a/x.c --label b/x.c ../old ../new > patches/2.patch || true
record 2 'patch: patches/2.patch'
"$second" render
keep twin

"$second" apply
stops bump main
{ alike rows '(n + 7) >> 3'; alike cols 'n / TILE'; } > $tree/x.c
stops bump --continue
keep twin-bump

for command in pick reorder capture; do
  begin $command "$pin"
  fix 1 a '' '5s/.*/one/'
  fix 2 a '5s/.*/one/' '5s/.*/two/'
  "$second" render
  "$second" apply
  case $command in
    pick) stops pick main ;;
    reorder) stops reorder 2 --before 1 ;;
    capture)
      "$second" edit 1
      lines '5s/.*/uno/' > $tree/a
      stops capture
      ;;
  esac
  keep $command
done

begin layer "$taken"
echo "layers: [{name: fork, git: ../up, rev: '$fork', base: '$pin'}]" >> fixstack.yaml
"$first" render
keep layer

begin features "$pin"
record 1 'when: [gpu]\npatch: [{file: g.c, replace: "{ go(); }", with: "go();"}]'
record 2 'patch: [{file: g.c, insert-before: "go();", with: "log();"}]'
"$first" render
keep features

begin line-ends "$dos"
fix 1 a '' '5s/.*/one/'
"$first" render
keep line-ends

begin utf-16 "$pin"
fix 1 a '' '5s/.*/één/'
for file in fixstack.yaml fixes/0001-f.yaml patches/1.patch; do
  iconv -f UTF-8 -t UTF-16LE "$file" > ../new
  mv ../new "$file"
done
"$first" render
keep utf-16
