// SPDX-License-Identifier: GPL-2.0
/*
 * Slab caches. Like the kernel's, they pack objects of one size without headers, lie
 * in huge pages, hand out the last object freed, and zero it (init_on_alloc). Unlike
 * them, they have one free list each, charge no cgroup and never give a slab back.
 */
#include <sys/mman.h>

#define ARENA_SIZE	BIT(36)
#define SLAB_SIZE	(8 * PAGE_SIZE)

struct kmem_cache {
	size_t size;
	void **free;
	u8 *next, *end;		/* the part of the newest slab that has never been used */
	unsigned long live;
};

static u8 *arena;
static size_t arena_used;
static unsigned int caches;

void *kzalloc(size_t size, int flags)
{
	void *object = aligned_alloc(64, ALIGN(size, 64));

	if (!object)
		err(1, "cannot allocate %zu bytes", size);
	return memset(object, 0, size);
}

static void map_arena(void)
{
	arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (arena == MAP_FAILED)
		err(1, "cannot reserve addresses for the slabs");
	if (madvise(arena, ARENA_SIZE, MADV_HUGEPAGE))
		warn("no huge pages, so large sizes will be slower than in the kernel");
}

struct kmem_cache *kmem_cache_create_usercopy(const char *name, unsigned int size,
					      unsigned int align, int flags, unsigned int useroffset,
					      unsigned int usersize, void (*constructor)(void *))
{
	struct kmem_cache *cache = kzalloc(sizeof(*cache), 0);

	if (!arena)
		map_arena();
	cache->size = ALIGN(size, align);
	caches++;
	return cache;
}

/* With the last cache gone the arena starts again, so that no case shapes the next one's. */
void kmem_cache_destroy(struct kmem_cache *cache)
{
	if (cache->live)
		errx(1, "%lu objects of %zu bytes were never freed", cache->live, cache->size);
	kfree(cache);
	if (!--caches)
		arena_used = 0;
}

static void *carve(struct kmem_cache *cache)
{
	if (cache->end - cache->next < cache->size) {
		if (arena_used == ARENA_SIZE)
			errx(1, "the slabs have outgrown their %lu GiB", ARENA_SIZE >> 30);
		cache->next = arena + arena_used;
		cache->end = cache->next + SLAB_SIZE;
		arena_used += SLAB_SIZE;
	}
	cache->next += cache->size;
	return cache->next - cache->size;
}

void *kmem_cache_alloc(struct kmem_cache *cache, int flags)
{
	void **object = cache->free;

	if (object)
		cache->free = *object;
	else
		object = carve(cache);
	cache->live++;
	return memset(object, 0, cache->size);
}

void kmem_cache_free(struct kmem_cache *cache, void *object)
{
	*(void **)object = cache->free;
	cache->free = object;
	cache->live--;
}

int kmem_cache_alloc_bulk(struct kmem_cache *cache, int flags, size_t count, void **objects)
{
	for (size_t i = 0; i < count; i++)
		objects[i] = kmem_cache_alloc(cache, flags);
	return count;
}

void kmem_cache_free_bulk(struct kmem_cache *cache, size_t count, void **objects)
{
	while (count--)
		kmem_cache_free(cache, objects[count]);
}

/* This is the kernel's memcpy() and user copy on an x86 CPU with fast short moves (FSRM). */
void *shim_memcpy(void *to, const void *from, size_t len)
{
#ifdef __x86_64__
	void *next = to;

	asm volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(len) : : "memory");
	return to;
#else
	return __builtin_memcpy(to, from, len);
#endif
}

void *memchr_inv(const void *bytes, int value, size_t len)
{
	for (const u8 *byte = bytes; len--; byte++)
		if (*byte != value)
			return (void *)byte;
	return NULL;
}
