package plan

import "math"

// A Cache decides which of some items of one size stay in a number of slots. Training knows its
// accesses ahead, so it evicts the item whose next use is furthest away, and first of all one with
// no use left. For items of one size no policy has fewer misses (Belady 1966).
type Cache struct {
	holds  []int // by slot
	slotOf map[int]int
	uses   map[int][]int // each item's coming accesses, by their place in time
}

// NewCache returns an empty cache of at least one slot.
func NewCache(slots int) *Cache {
	return &Cache{holds: make([]int, 0, max(slots, 1)), slotOf: map[int]int{}}
}

// Foresee tells the cache of the coming accesses, in place of any that it was told of before.
func (c *Cache) Foresee(items []int) {
	c.uses = map[int][]int{}
	for when, item := range items {
		c.uses[item] = append(c.uses[item], when)
	}
}

// Find returns an item's slot, if it has one, without using it.
func (c *Cache) Find(item int) (slot int, ok bool) {
	slot, ok = c.slotOf[item]
	return slot, ok
}

// Use returns an item's slot, and whether the item was there already.
func (c *Cache) Use(item int) (slot int, hit bool) {
	if uses := c.uses[item]; len(uses) > 0 {
		c.uses[item] = uses[1:]
	}
	if slot, hit = c.slotOf[item]; hit {
		return slot, true
	}
	if slot = len(c.holds); slot < cap(c.holds) {
		c.holds = append(c.holds, item)
	} else {
		slot = c.victim()
		delete(c.slotOf, c.holds[slot])
	}
	c.holds[slot], c.slotOf[item] = item, slot
	return slot, false
}

// victim prefers, among items with no use left, the latest: the next snapshot can often be made from it in place.
func (c *Cache) victim() (slot int) {
	furthest := -1
	for i, item := range c.holds {
		next := math.MaxInt/2 + item
		if uses := c.uses[item]; len(uses) > 0 {
			next = uses[0]
		}
		if next > furthest {
			slot, furthest = i, next
		}
	}
	return slot
}
