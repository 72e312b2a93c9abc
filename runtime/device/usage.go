package device

// Usage is how a card's memory is spent at one moment, by every process, in
// bytes. A figure that the driver will not give is -1, never zero.
type Usage struct {
	Total int64 `json:"total"`
	// Free is what could be allocated now.
	Free int64 `json:"free"`
	// Used is what processes hold, their contexts included. Where Reserved is
	// unknown, it may include that too.
	Used int64 `json:"used"`
	// Reserved is what the driver and firmware keep for themselves.
	Reserved int64 `json:"reserved"`
}
