//go:build packages

// Package packages_test installs ovnsight as a user would, away from the checkout, and runs it.
// It builds from a fresh clone, so it tests what is committed.
package packages_test

import (
	"debug/elf"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// run returns a command's output, and fails the test unless the command exits with the status given.
func run(t *testing.T, directory string, status int, name string, arguments ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, arguments...)
	command.Dir = directory
	if filepath.Base(name) == "ovnsight" {
		command.Env = []string{"HOME=/nonexistent"} // no PATH: it needs nothing else installed
	}
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || command.ProcessState.ExitCode() != status {
		t.Fatalf("%s: want exit status %d, got %v:\n%s", command, status, err, output)
	}
	return string(output)
}

func contains(t *testing.T, output, phrase string) {
	t.Helper()
	if !strings.Contains(output, phrase) {
		t.Errorf("want %q in:\n%s", phrase, output)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func only(t *testing.T, pattern ...string) string {
	t.Helper()
	matches, _ := filepath.Glob(filepath.Join(pattern...))
	if len(matches) != 1 {
		t.Fatalf("want one %s, got %v", filepath.Join(pattern...), matches)
	}
	return matches[0]
}

func TestInstalling(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	clone, installed, staged, dist := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	run(t, clone, 0, "git", "clone", "--quiet", "file://"+checkout, ".")
	version := strings.TrimSpace(run(t, clone, 0, "packaging/version"))
	run(t, clone, 0, "make", "install", "PREFIX="+installed)
	run(t, clone, 0, "make", "install", "PREFIX=/opt/ovnsight", "DESTDIR="+staged)
	run(t, clone, 0, "make", "dist", "PLATFORMS=linux/"+runtime.GOARCH, "DIST="+dist)
	if left := run(t, clone, 0, "git", "status", "--porcelain"); left != "" {
		t.Errorf("building changed the clone:\n%s", left)
	}
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	cases := filepath.Join(checkout, "test", "cases")

	t.Run("make install", func(t *testing.T) {
		use(t, installed, installed, version, cases)
		use(t, filepath.Join(staged, "opt/ovnsight"), "/opt/ovnsight", version, cases)
	})
	t.Run("deb", func(t *testing.T) {
		deb, root := only(t, dist, "*.deb"), t.TempDir()
		run(t, root, 0, "dpkg-deb", "--raw-extract", deb, ".")
		contains(t, read(t, root, "DEBIAN/control"), "Version: "+version+"\n")
		contains(t, read(t, root, "DEBIAN/conffiles"), "/etc/ovnsight/guard.env")
		contains(t, read(t, root, "usr/lib/systemd/system/ovnsight-guard.service"), "/etc/ovnsight/guard.env")
		use(t, filepath.Join(root, "usr"), "/usr", version, cases)
	})
	t.Run("archive", func(t *testing.T) {
		root := t.TempDir()
		run(t, root, 0, "tar", "--strip-components=1", "-xzf", only(t, dist, "*.tar.gz"))
		use(t, root, "/usr/local", version, cases)
	})
	t.Run("checksums", func(t *testing.T) {
		checked := run(t, dist, 0, "sha256sum", "--check", "SHA256SUMS")
		for _, kind := range []string{".deb", ".rpm", ".tar.gz"} {
			contains(t, checked, kind+": OK")
		}
	})
}

// use tries the installation in root, which is meant to be at prefix.
func use(t *testing.T, root, prefix, version, cases string) {
	t.Helper()
	binary, elsewhere := filepath.Join(root, "bin", "ovnsight"), t.TempDir()
	contains(t, run(t, elsewhere, 0, binary, "--version"), version)
	contains(t, run(t, elsewhere, 0, binary, "--demo", "list", "lbs"), "shop")
	check := func(status int, name string) string {
		return run(t, elsewhere, status, binary, "check",
			"--nb", filepath.Join(cases, name, "nb.db.gz"), "--sb", filepath.Join(cases, name, "sb.db.gz"))
	}
	check(0, "healthy")
	contains(t, check(2, "shared-ip-delete"), "10.0.0.11")
	recordAndTrace(t, binary)

	program, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = program.Close() }()
	if slices.ContainsFunc(program.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		t.Error("the binary is not static")
	}

	contains(t, run(t, root, 0, "gzip", "-dc", "share/man/man1/ovnsight.1.gz"), "--os-cloud")
	contains(t, read(t, root, "share/bash-completion/completions/ovnsight"), "__start_ovnsight")
	contains(t, read(t, only(t, root, "share/zsh/*/_ovnsight")), "#compdef ovnsight")
	contains(t, read(t, root, "share/fish/vendor_completions.d/ovnsight.fish"), "complete -c ovnsight")
	contains(t, read(t, root, "share/doc/ovnsight/LICENSE"), "Apache License")
	contains(t, read(t, root, "share/ovnsight/alerts.yml"), "ovnsight_")
	contains(t, read(t, root, "lib/systemd/system/ovnsight-guard.service"), "ExecStart="+prefix+"/bin/ovnsight guard --record ")
}

func TestTheVersionTellsTheTruth(t *testing.T) {
	repository := t.TempDir()
	if err := os.CopyFS(filepath.Join(repository, "packaging"), os.DirFS("../../packaging")); err != nil {
		t.Fatal(err)
	}
	git := func(arguments ...string) string {
		identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.org"}
		return strings.TrimSpace(run(t, repository, 0, "git", append(identity, arguments...)...))
	}
	expect := func(want string) {
		t.Helper()
		if got := strings.TrimSpace(run(t, repository, 0, "packaging/version")); got != want {
			t.Errorf("the version is %q, want %q", got, want)
		}
	}
	expect("")
	git("init")
	git("add", ".")
	git("commit", "-m", "First")
	expect("0.0.0+1.g" + git("rev-parse", "--short", "HEAD"))
	git("tag", "v1.2.0-rc1")
	expect("1.2.0~rc1")
	git("rm", "packaging/pack")
	expect("1.2.0~rc1+0.g" + git("rev-parse", "--short", "HEAD") + ".dirty")
	git("commit", "-m", "Second")
	expect("1.2.0~rc1+1.g" + git("rev-parse", "--short", "HEAD"))
}
