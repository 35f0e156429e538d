package hosts

import "time"

func (p *Pool) SetLimit(limit time.Duration) { p.limit = limit }

// Ofctl is a command with any arguments.
func Ofctl(sendsPacket bool, args ...string) Command {
	return Command{tool: ovsOfctl, args: args, sendsPacket: sendsPacket}
}
