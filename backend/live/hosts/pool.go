// Package hosts runs the stock tools of Open vSwitch and OVN on a chassis, and reads their output into a host.Report.
//
// A host's names and output are untrusted. A host that fails in any way gives a host.Problem within a few seconds, and
// holds no other up. commands.go lists all that is ever run.
package hosts

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/debuglog"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

const (
	// commandLimit bounds a command, with the login that it may need.
	commandLimit = 8 * time.Second
	// A refused command is not tried again for refusalPause: hosts ban those who keep trying, and sudo reports them.
	refusalPause = time.Minute
	// idleLimit is how long an unused shell stays open.
	idleLimit = 45 * time.Second
)

// Config says how to reach the hosts.
type Config struct {
	config.Hosts
	SSHConfig string
	// Proxy, if set, gives the ProxyCommand that leads through the jump hosts.
	Proxy    func(context.Context) (string, error)
	ReadOnly bool
}

// Target is a chassis to ask.
type Target struct {
	Chassis, Hostname text.Name
	// BFD4 and BFD6 are whether to read the BFD flows of that family.
	BFD4, BFD6 bool
	// Watched is whether it will be asked again soon.
	Watched bool
	// Recheck is whether it is asked in order to confirm a fault.
	Recheck bool
}

// Pool holds the connections to a cloud's hosts. It is safe for concurrent use.
type Pool struct {
	config Config
	ways   [families]way
	limit  time.Duration
	ctx    context.Context
	stop   context.CancelFunc

	mu    sync.Mutex
	links map[text.Name]*link
}

// link is what is kept of one host. Whoever holds mu runs its one command.
type link struct {
	mu sync.Mutex
	// shells is by where they lead, so that the families share one where they can.
	shells   map[string]*shell
	refusals map[tool]refusal
	idle     *time.Timer
	tables   *tables
	// counters were read at counted. lastRound lists the commands that last succeeded, the tables first.
	counters  errorCounters
	counted   time.Time
	lastRound []Command
	spareText []byte
}

type refusal struct {
	host.Problem
	until time.Time
}

// New checks the settings, and contacts nothing. The pool must be closed.
func New(ctx context.Context, cfg Config) (*Pool, error) {
	ways, err := waysOf(cfg.Hosts)
	if err != nil {
		return nil, err
	}
	p := &Pool{config: cfg, ways: ways, limit: commandLimit, links: map[text.Name]*link{}}
	p.ctx, p.stop = context.WithCancel(ctx)
	return p, nil
}

// Close ends every command and connection.
func (p *Pool) Close() {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.hangUp()
	}
}

func (p *Pool) link(chassis text.Name) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.links[chassis]
	if l == nil {
		l = &link{shells: map[string]*shell{}, refusals: map[tool]refusal{}}
		l.idle = time.AfterFunc(idleLimit, l.hangUp)
		p.links[chassis] = l
	}
	return l
}

func (l *link) hangUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.shells {
		s.close()
	}
	clear(l.shells)
	l.idle.Stop()
	l.tables, l.spareText = nil, nil
}

// Run runs one command on a host, and returns what it printed. The caller sees to it that the host has answered as
// this chassis.
func (p *Pool) Run(ctx context.Context, target Target, command Command) ([]byte, host.Problem) {
	if command.sendsPacket && p.config.ReadOnly {
		return nil, host.Problem{Kind: host.Denied, Cause: "read-only is set, so no packet is sent"}
	}
	l := p.link(target.Chassis)
	l.mu.Lock()
	defer l.mu.Unlock()
	began := time.Now()
	if last := l.refusals[command.tool]; began.Before(last.until) {
		return nil, last.Problem
	}
	limited, cancel := context.WithTimeout(p.ctx, p.limit)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	output, problem := p.run(limited, l, target, command)
	if problem.Kind == host.Denied {
		l.refusals[command.tool] = refusal{problem, time.Now().Add(refusalPause)}
	}
	l.idle.Reset(idleLimit)
	if problem.Kind != "" {
		debuglog.From(p.ctx).Info("host", "chassis", target.Chassis.String(), "tool", command.tool, "took", time.Since(began), "problem", problem.Cause)
	}
	return output, problem
}

func (p *Pool) run(ctx context.Context, l *link, target Target, command Command) ([]byte, host.Problem) {
	w := p.wayOf(command)
	words := w.words(command)
	prefix, problem := target.fill(w.prefix...)
	var said outcome
	switch {
	case problem.Kind != "":
		return nil, problem
	case p.config.BuiltIn != nil:
		stdout, stderr, status := p.config.BuiltIn(string(target.Chassis), words)
		said = outcome{stdout: []byte(stdout), stderr: stderr, status: status}
	case w.ssh != nil || w.pod != nil:
		return p.runInShell(ctx, l, target, command, strings.Join(append(prefix, text.Command(words...)), " "))
	case slices.ContainsFunc(prefix, isSSH): // it joins its words for a shell, even behind sshpass or env
		for _, word := range words {
			prefix = append(prefix, text.Command(word))
		}
		said = runProcess(ctx, prefix)
	default:
		said = runProcess(ctx, append(prefix, words...))
	}
	return said.stdout, said.problem(string(command.tool))
}

func (p *Pool) runInShell(ctx context.Context, l *link, target Target, command Command, line string) ([]byte, host.Problem) {
	w := p.wayOf(command)
	place := w.place(target)
	for retries := 2; ; retries-- {
		s := l.shells[place]
		if s == nil || s.ended() {
			if s != nil {
				s.close()
			}
			words, problem := p.shellCommand(ctx, w, target)
			if problem.Kind != "" {
				return nil, problem
			}
			opened, err := openShell(p.ctx, words)
			if err != nil {
				return nil, outcome{err: err}.problem(words[0])
			}
			s, l.shells[place] = opened, opened
		}
		said := s.run(ctx, line)
		if s.greeted && (said.err != nil || !s.ended()) {
			return said.stdout, said.problem(string(command.tool))
		}
		// A jump host of the user's ssh config turns some logins away when many come at once.
		turnedAway := !s.greeted && said.err == nil && strings.Contains(said.stderr, "kex_exchange_identification") && p.config.Proxy == nil
		if !turnedAway || retries == 0 {
			return said.stdout, said.problem(filepath.Base(s.command.Args[0]))
		}
		select {
		case <-time.After(rand.N(time.Second)):
		case <-ctx.Done():
		}
	}
}

func (p *Pool) shellCommand(ctx context.Context, w way, target Target) ([]string, host.Problem) {
	if w.pod != nil {
		return w.pod.shellCommand(ctx, target.Hostname)
	}
	own, problem := target.fill(append([]string{w.destination}, w.ssh...)...)
	if problem.Kind != "" {
		return nil, problem
	}
	var proxy string
	if p.config.Proxy != nil {
		var err error
		proxy, err = p.config.Proxy(ctx)
		if err != nil {
			return nil, host.Problem{Kind: host.Unreachable, Cause: text.Clean(err.Error())}
		}
	}
	return sshCommand(own[1:], own[0], p.config.SSHConfig, proxy), host.Problem{}
}
