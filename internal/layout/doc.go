// Package layout is the one algorithm that gives tensors their offsets. The
// generator and generated code both drive it, so a report and a running
// program cannot disagree.
//
// A Spec is a plan's table of fields in declaration order, with plain structs
// flattened away. A repeat (an array or a slice) is followed by the fields of
// its element. The driver describes the plan to a Layout, with one call for
// each field that is present, and then calls Finish.
//
// A frame is the root, or an element of a repeat. An entry is a field within a
// frame. When the elements of a repeat are all alike, one frame stands for all
// of them, and an ordinal says which copy is meant; the work is then
// proportional to the source and not to the number of tensors.
//
// A tensor's slot is the room set aside for it. With upto=, slots come from a
// description at the bounds, and FinishIn fits the current shapes into them. A
// tensor that is larger than its slot spills to the fallback allocator.
package layout
