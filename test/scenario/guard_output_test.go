package scenario_test

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

func TestTheGuardGoesOnWhateverBecomesOfItsOutput(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(reader, writer *os.File) error{
		"the reader has gone":    func(reader, _ *os.File) error { return reader.Close() },
		"the reader has stopped": func(_, writer *os.File) error { return fillPipe(writer) },
	} {
		t.Run(name, func(t *testing.T) {
			c := scenario.Demo(t, demo.Options{})
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer reader.Close()
			defer writer.Close()
			guard := c.Command("guard")
			guard.Stdout = writer
			if err := errors.Join(spoil(reader, writer), guard.Start()); err != nil {
				t.Fatal(err)
			}
			defer func() {
				if err := errors.Join(guard.Process.Signal(syscall.SIGTERM), guard.Wait()); err != nil {
					t.Errorf("the guard ended with %v", err)
				}
			}()
			for _, port := range []uint16{9090, 8080} {
				c.Batch("shop", "shop-http", port)
				c.Await("the restores", func() bool { return len(c.WrongMappings("shop")) == 0 })
			}
		})
	}
}

func fillPipe(writer *os.File) error {
	pipe := int(writer.Fd())
	err := syscall.SetNonblock(pipe, true)
	for err == nil {
		_, err = syscall.Write(pipe, make([]byte, 4096))
	}
	if !errors.Is(err, syscall.EAGAIN) {
		return err
	}
	return syscall.SetNonblock(pipe, false)
}
