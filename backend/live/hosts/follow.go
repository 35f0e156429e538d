package hosts

import (
	"errors"
	"fmt"

	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// Runner runs a command on a chassis that has answered as itself.
type Runner func(chassis text.Name, command Command) ([]byte, host.Problem)

func badBridge(name text.Name) host.Problem {
	return host.Problem{Kind: host.BadName, Cause: fmt.Sprintf("its bridge %q has no plain name, so it is put in no command", shorten(string(name)))}
}

// Follower returns what asks hosts about the packets of one trace, one at a time. A host that fails is not asked again.
func Follower(run Runner) func(host.Entry) host.Course {
	ports, problems := map[text.Name]map[text.Name]map[string]datapathPort{}, map[text.Name]host.Problem{}
	follow := func(entry host.Entry) host.Course {
		if !plainName(entry.Bridge) {
			return host.Course{Problem: badBridge(entry.Bridge)}
		}
		if ports[entry.Chassis] == nil {
			output, problem := run(entry.Chassis, readDatapathPorts())
			if problem.Kind != "" {
				return host.Course{Problem: problem}
			}
			ports[entry.Chassis] = parseDatapathPorts(output)
		}
		known := ports[entry.Chassis][entry.Bridge]
		if len(known) == 0 {
			return host.Course{Problem: garbled(ovsAppctl, errors.New("no datapath has the bridge"))}
		}
		output, problem := run(entry.Chassis, traceFlows(entry))
		if problem.Kind != "" {
			return host.Course{Problem: problem}
		}
		course, err := parseTrace(output, entry, known)
		if err != nil {
			course.Problem = garbled(ovsAppctl, err)
		}
		return course
	}
	return func(entry host.Entry) host.Course {
		if problem := problems[entry.Chassis]; problem.Kind != "" {
			return host.Course{Problem: problem}
		}
		course := follow(entry)
		problems[entry.Chassis] = course.Problem
		return course
	}
}
