package checkpoint

import "sync"

// meter adds up the progress of several goroutines.
type meter struct {
	report      func(done, total int64)
	mutex       sync.Mutex
	done, total int64
}

func startMeter(report func(done, total int64), total int64) *meter {
	m := &meter{report: report, total: total}
	m.add(0)
	return m
}

func (m *meter) add(bytes int64) {
	if m.report == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done += bytes
	m.report(m.done, m.total)
}
