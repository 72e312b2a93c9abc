package layout

import (
	"fmt"
	"strings"
)

// maxProblems keeps a bad config from producing pages of errors.
const maxProblems = 20

// Problem is one reason that a plan cannot be laid out.
type Problem struct {
	// Field is the index in Spec.Fields of the field at fault, or -1. Path is
	// that field's, with indexes.
	Field   int
	Path    string
	Message string
}

// Error is every problem of a description.
type Error struct {
	Plan     string
	Problems []Problem
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = strings.TrimSuffix(e.Plan+"."+problem.Path, ".") + ": " + problem.Message
	}
	return strings.Join(lines, "\n")
}

// Failf records a problem with the field that is described next.
func (l *Layout) Failf(format string, args ...any) {
	if len(l.problems) < maxProblems && !l.muted {
		l.problems = append(l.problems, Problem{Field: -1, Message: fmt.Sprintf(format, args...)})
	}
}

// Problems returns the problems so far.
func (l *Layout) Problems() []Problem { return l.problems }

// Err returns the problems so far as an *Error, or nil.
func (l *Layout) Err() error {
	if len(l.problems) == 0 {
		return nil
	}
	return &Error{Plan: l.spec.Name, Problems: l.problems}
}

// Settle keeps the problems so far from being laid at the next field.
func (l *Layout) Settle() { l.blamed = len(l.problems) }

// blame lays the problems that name no field yet at an entry.
func (l *Layout) blame(entry int32) {
	if len(l.problems) > l.blamed {
		l.blameProblems(entry)
	}
}

func (l *Layout) blameProblems(entry int32) {
	for ; l.blamed < len(l.problems); l.blamed++ {
		if problem := &l.problems[l.blamed]; problem.Field < 0 {
			problem.Field, problem.Path = int(l.entries[entry].field), l.pathOf(entry, 0)
		}
	}
}

func (l *Layout) failAt(entry int32, format string, args ...any) {
	l.Failf(format, args...)
	l.blame(entry)
}
