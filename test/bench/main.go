// Command bench measures ovnsight and its peers side by side on the reference cloud, and prints each target with its
// figures. It needs Linux, OVN's programs and python3. Run it from the repository's root, on a quiet machine.
//
// It exits 1 if a measurement broke. A missed target is a result, and exits 0.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// subject is a group of the table's rows that are measured together.
type subject struct {
	name    string
	measure func(*bench) []result
}

var subjects = []subject{
	{"first-frame", (*bench).firstFrame},
	{"lb-list", (*bench).usableList},
	{"check", (*bench).check},
	{"others-wait", (*bench).othersWait},
	{"libovsdb", (*bench).libovsdb},
	{"drill", (*bench).drill},
	{"list-bfd", (*bench).listBFD},
	{"show-lb", (*bench).showInLab},
	{"one-object", (*bench).oneObject},
	{"trace", (*bench).traceWhenLoaded},
	{"keys", (*bench).keyToFrame},
	{"bfd-change", (*bench).bfdChange},
	{"guard", (*bench).guardLatency},
	{"idle", (*bench).idleCost},
	{"hosts", (*bench).askingHosts},
	{"hosts-idle", (*bench).idleWithHosts},
	{"hosts-fault", (*bench).hostFaultToScreen},
	{"cursor", (*bench).cursorBytes},
	{"growth", (*bench).growth},
	{"large-tenant", (*bench).largeTenant},
	{"churn", (*bench).memoryInChurn},
	{"recording", (*bench).recording},
	{"night", (*bench).night},
	{"api-calls", (*bench).apiCalls},
}

type options struct {
	binary, cache string
	rows          []string
	runs, tenants int
	idle, churn   time.Duration
	markdown      bool
}

func parseOptions() (o options, err error) {
	var names []string
	for _, s := range subjects {
		names = append(names, s.name)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	flag.StringVar(&o.binary, "binary", "./ovnsight", "the `program` to measure")
	flag.StringVar(&o.cache, "cache", filepath.Join(cache, "ovnsight-bench"), "the `directory` for the generated clouds")
	rows := flag.String("rows", strings.Join(names, ","), "the `rows` to measure")
	flag.IntVar(&o.runs, "runs", 5, "how often to run each command and its peer")
	flag.IntVar(&o.tenants, "tenants", 5000, "the size of the cloud; the targets are for the default")
	flag.DurationVar(&o.idle, "idle", 20*time.Second, "how long to watch each idle screen")
	flag.DurationVar(&o.churn, "churn", 10*time.Minute, "how long to churn; the target is for the default")
	flag.BoolVar(&o.markdown, "markdown", false, "print the table as Markdown")
	flag.Parse()
	o.rows = strings.Split(*rows, ",")
	for _, name := range o.rows {
		if !slices.Contains(names, name) {
			return o, fmt.Errorf("no row is called %q; the rows are %s", name, strings.Join(names, ", "))
		}
	}
	if flag.NArg() > 0 || o.runs < 1 || o.tenants < 200 || o.tenants > 60000 || o.idle < time.Second || o.churn < 10*time.Second {
		return o, errors.New("give only flags, with -runs from 1, -tenants from 200 to 60000, -idle from 1s and -churn from 10s")
	}
	if _, err := os.Stat(o.binary); err != nil {
		return o, fmt.Errorf("%w; build it, or give -binary", err)
	}
	o.binary, err = filepath.Abs(o.binary)
	return o, err
}

func main() {
	if err := start(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func start() error {
	if remote := os.Getenv(asLibovsdb); remote != "" {
		return loadWithLibovsdb(remote)
	}
	o, err := parseOptions()
	if err != nil {
		return err
	}
	return run(o)
}

func run(o options) error {
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	home, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	b := &bench{options: o, ctx: ctx, home: home}

	var results []result
	var broken []string
	for _, s := range subjects {
		if !slices.Contains(o.rows, s.name) || ctx.Err() != nil {
			continue
		}
		fmt.Fprintf(os.Stderr, "measuring %s, at a load average of %s\n", s.name, loadAverage())
		err := attempt(func(h *harness) {
			b.harness = h
			results = append(results, s.measure(b)...)
		})
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", s.name, err)
			results, broken = append(results, result{what: s.name, verdict: notMeasured}), append(broken, s.name)
		}
	}
	printTable(os.Stdout, results, o.markdown)
	fmt.Printf("\n%s\n", b.circumstances())
	if len(broken) > 0 {
		return fmt.Errorf("could not measure %s", strings.Join(broken, ", "))
	}
	return ctx.Err()
}
