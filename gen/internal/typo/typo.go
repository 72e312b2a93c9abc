// Package typo measures how far a name is from the one that was meant.
package typo

// Distance counts the insertions, deletions, changes and swaps between a and b.
func Distance(a, b string) int {
	if max(len(a), len(b)) > 64 {
		return 64
	}
	var d [65][65]uint8
	for i := 0; i <= len(a); i++ {
		for j := 0; j <= len(b); j++ {
			switch {
			case i == 0 || j == 0:
				d[i][j] = uint8(i + j)
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return int(d[len(a)][len(b)])
}
