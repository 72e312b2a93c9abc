//go:build !(cgo && linux && (amd64 || arm64)) || android

package nvml

import (
	"fmt"

	"github.com/memgen-go/memgen/runtime/device"
)

var errBuild = fmt.Errorf("%w: it needs 64-bit Linux and cgo; build with CGO_ENABLED=1, or call the GPU's own Usage", ErrUnavailable)

type card struct{}

func findCard(string) (card, error) { return card{}, errBuild }

func (card) usage() (device.Usage, error) { return unknownUsage, errBuild }

func (card) processes() ([]Process, error) { return nil, errBuild }
