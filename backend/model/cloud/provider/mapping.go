package provider

import (
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// Form is the form of a value in ip_port_mappings.
type Form uint8

// The forms.
const (
	FormOctavia Form = iota
	FormOVN          // PORT:SOURCE:ZONE, which OVN accepts and Octavia never writes
	FormBare         // PORT alone, which only a distributed load balancer may have
	FormMalformed
)

// ParseMapping reads a value of ip_port_mappings.
func ParseMapping(value string) (cloud.Target, Form) {
	port, source, found := strings.Cut(value, ":")
	target := cloud.Target{Port: api.ID(port)}
	if !found {
		return target, FormBare
	}
	if address, ok := row.ParseAddress(source); ok {
		target.Source = address
		return target, FormOctavia
	}
	if address, ok := row.ParseAddress(source[:max(0, strings.LastIndexByte(source, ':'))]); ok {
		target.Source = address
		return target, FormOVN
	}
	return target, FormMalformed
}
