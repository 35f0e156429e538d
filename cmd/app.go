package cmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
	"ovnsight/ovn/row"
)

// app is what every command shares: its streams, its environment and the global flags.
type app struct {
	in       io.Reader
	out, err io.Writer
	getenv   func(string) string
	flags    config.Flags
	demo     bool
	patience time.Duration
	endLog   func(error)
	at       timeFlag
	// shared is the demo, for a command that opens it twice. tape takes down the cloud that is opened next.
	shared *backend.Demo
	tape   *history.Tape
	// sifts is whether the command applies silences, whose names only the whole cloud can show to be unique.
	sifts bool
	// staysWith is set by a command that runs until it is stopped. endTuning ends the last cloud's tuneCollector.
	staysWith memoryWeight
	endTuning func()
	// comparing is whether the cloud is one of two moments, which the command names itself.
	comparing bool
}

func (a *app) addFlags(root *cobra.Command) {
	flags, f := root.PersistentFlags(), &a.flags
	flags.BoolVar(&a.demo, "demo", false, "use a built-in cloud, which needs nothing installed")
	flags.BoolVar(&f.ReadOnly, "read-only", false, "never write, to OVN or to OpenStack")
	flags.StringVar(&f.NB, "nb", "", "the northbound database: a list of `REMOTES` (tcp:, ssl:, unix:), or a file")
	flags.StringVar(&f.SB, "sb", "", "the southbound database: a list of `REMOTES`, or a file")
	flags.StringVarP(&f.PrivateKey, "private-key", "p", "", "the private key `FILE` for ssl: remotes")
	flags.StringVarP(&f.Certificate, "certificate", "c", "", "the certificate `FILE` for ssl: remotes")
	flags.StringVarP(&f.CACert, "ca-cert", "C", "", "the CA certificate `FILE` for ssl: remotes")
	flags.StringVar(&f.ServerName, "ssl-server-name", "", "the `NAME` that the databases' certificates must have")
	flags.StringVar(&f.Cloud, "os-cloud", "", "the `CLOUD` in clouds.yaml")
	flags.StringVar(&f.Region, "os-region-name", "", "the OpenStack `REGION`")
	flags.StringVar(&f.Interface, "os-interface", "", "the endpoints' `INTERFACE`: public, internal or admin")
	flags.StringVar(&f.TokenCommand, "token-command", "", "log in with the token that this shell `COMMAND` prints, for single sign-on and MFA")
	flags.StringVarP(&f.Jump, "jump", "J", "", "reach everything through SSH `HOPS`: [user@]host[:port][,next-hop]")
	flags.StringVar(&f.SSHConfig, "ssh-config", "", "the ssh configuration `FILE`, in place of ~/.ssh/config")
	flags.StringVar(&f.Hosts, "hosts", "", "ask the chassis too, by a `PRESET`: packages, kolla, kolla-podman, microovn, rhoso, openstack-helm or none")
	flags.StringVar(&f.HostExec, "host-exec", "", "ask the chassis too, by running each tool after this `PREFIX`, which may hold {host} and {chassis}")
	flags.StringVar(&f.FromConfig, "from-config", "", "take the [ovn] section of this ml2_conf.ini or octavia.conf `FILE`")
	flags.StringVar(&f.Config, "config", "", "ovnsight's own configuration `FILE`")
	flags.StringVar(&f.Context, "context", "", "the `CONTEXT` in that file")
	flags.DurationVar(&a.patience, "patience", time.Minute, "how long to wait for a request, and for each step of an edit")
	a.addPastFlags(root)

	console := root.Flags()
	console.StringVar(&f.Theme, "theme", "", "the `THEME`: terminal, dark, light, monochrome, or one of your own")
	console.BoolVar(&f.ASCII, "ascii", false, "draw with ASCII only")
	console.BoolVar(&f.Mouse, "mouse", false, "take mouse clicks; the terminal's own selection then needs Shift")
}

// settings resolves the flags, the environment and the configuration file.
func (a *app) settings() (config.Settings, error) {
	if a.patience <= 0 {
		return config.Settings{}, errors.New("--patience must be more than zero, such as 90s")
	}
	if !a.demo {
		return config.Resolve(a.flags, a.getenv)
	}
	// With a real cloud named beside --demo, an operator could mistake one for the other.
	if f := a.flags; f.NB+f.SB+f.Cloud+f.TokenCommand+f.Jump+f.FromConfig+f.Context+f.History+f.From+f.Hosts+f.HostExec != "" {
		return config.Settings{}, errors.New("--demo is a cloud of its own; leave out --demo, or the flags that name another")
	}
	return config.ResolveLocal(a.flags, a.getenv)
}

const howToConnect = `no cloud to connect to. Give OVN's databases, OpenStack's credentials, or both:

  ovnsight --nb tcp:HOST:6641 --sb tcp:HOST:6642    or OVN_NB_DB and OVN_SB_DB, or database files
  ovnsight --os-cloud NAME                          or OS_CLOUD, or a sourced openrc
  ovnsight -J USER@JUMP-HOST ...                    to go through SSH

To look around first:  ovnsight --demo`

// open starts connecting to the cloud that the settings name.
func (a *app) open(ctx context.Context, scope backend.Scope) (*backend.Backend, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	a.noteZones(a.at.When)
	b, err := a.openWith(ctx, settings, scope)
	if err == nil && b.Stops() && scope.Parts != 0 {
		_, _ = b.Load(ctx) // the command meets the same error
		a.markPast(b)
	}
	if err == nil && scope.Parts.Has(row.PartBFD) {
		if err := b.RecallHistory(ctx); err != nil && ctx.Err() == nil {
			a.remark("warning: gateway moves in the recording are not taken into account: %v", err)
		}
	}
	return b, err
}

func (a *app) openWith(ctx context.Context, settings config.Settings, scope backend.Scope) (*backend.Backend, error) {
	if !a.demo && settings.NoSource() {
		return nil, cmp.Or(settings.ChooseContext(), errors.New(howToConnect))
	}
	if scope.UsesAPI() && a.at.IsZero() {
		if err := a.askCredentials(ctx, settings.Cloud); err != nil {
			return nil, err
		}
	}
	if a.getenv("OVNSIGHT_LOAD_ALL") != "" || a.sifts && backend.HasNamedSilences(settings) {
		scope.About = backend.Everything.About
	}
	_, interactive := a.terminal()
	b, err := backend.Open(ctx, backend.Options{
		Settings: settings, Demo: a.demo, Scope: scope, Interactive: interactive, Patience: a.patience,
		Shared: a.shared, At: a.at.Time, Tape: a.tape,
	})
	if err == nil && a.getenv("GOGC") == "" {
		a.endTuning()
		ctx, a.endTuning = context.WithCancel(context.WithoutCancel(ctx))
		go tuneCollector(ctx, max(a.staysWith, usualWeight), func() bool { return a.staysWith == 0 || b.Loading() })
	}
	if err == nil && a.flags.Hosts+a.flags.HostExec != "" && settings.Hosts.Set() && !b.AsksHosts() {
		a.remark("warning: no host is asked, since only a live southbound database (--sb) can name them")
	}
	return b, err
}

// terminal returns standard input's descriptor, and whether someone can answer there.
func (a *app) terminal() (int, bool) {
	file, ok := a.in.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}
