/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating and copying memory. No allocation fails, and no copy faults. */
#ifndef SHIM_MEMORY_H
#define SHIM_MEMORY_H

#include "base.h"

#define PAGE_SIZE		4096UL
#define PAGE_ALLOC_COSTLY_ORDER	3
#define get_order(size)		fls64(((size) - 1) / PAGE_SIZE)

typedef unsigned int slab_flags_t;

typedef unsigned int gfp_t;

enum {
	GFP_KERNEL_ACCOUNT, GFP_NOWAIT, __GFP_ACCOUNT, __GFP_COMP, __GFP_NOWARN, __GFP_RETRY_MAYFAIL,
	__GFP_NOFAIL,
	SLAB_ACCOUNT, SLAB_NO_MERGE,
};

struct kmem_cache *kmem_cache_create_usercopy(const char *name, unsigned int size,
					      unsigned int align, int flags, unsigned int useroffset,
					      unsigned int usersize, void (*constructor)(void *));
void kmem_cache_destroy(struct kmem_cache *cache);
void *kmem_cache_alloc(struct kmem_cache *cache, int flags);
void kmem_cache_free(struct kmem_cache *cache, void *object);
int kmem_cache_alloc_bulk(struct kmem_cache *cache, int flags, size_t count, void **objects);
void kmem_cache_free_bulk(struct kmem_cache *cache, size_t count, void **objects);
void *kzalloc(size_t size, int flags);

#define kmalloc(size, flags)		kzalloc(size, flags)
#define kmalloc_size_roundup(size)	(size)
#define kfree(object)			free(object)
#define __get_free_pages(flags, order)	kzalloc(PAGE_SIZE << (order), flags)
#define __get_free_page(flags)		__get_free_pages(flags, 0)
#define free_pages(address, order)	((void)(order), kfree((void *)(address)))
#define want_init_on_free()		false

/* A terabyte, so that no default quota is in the way. */
#define si_meminfo(info) (*(info) = (struct sysinfo){ .totalram = BIT(40) / PAGE_SIZE })

/* The C library copies through vector registers, which the kernel cannot. */
void *shim_memcpy(void *to, const void *from, size_t len);
#define memcpy(to, from, len) \
	(__builtin_constant_p(len) ? __builtin_memcpy(to, from, len) : shim_memcpy(to, from, len))

void *memchr_inv(const void *bytes, int value, size_t len);
#define strscpy(to, from, size) snprintf(to, size, "%s", from)

#define u64_to_user_ptr(address)		((void *)(unsigned long)(address))
#define copy_from_user(to, from, len)		({ shim_memcpy(to, from, len); 0UL; })
#define copy_to_user(to, from, len)		copy_from_user(to, from, len)
#define put_user(value, to)			({ WRITE_ONCE(*(to), value); 0; })
#define unsafe_put_user(value, to, fault)	({ if (put_user(value, to)) goto fault; })
#define user_write_access_begin(to, len)	true
#define user_write_access_end()			((void)0)

/* Dedup by body would time a SHA-256 that is not the kernel's. */
struct shash_desc {
	struct crypto_shash *tfm;
};

#define SHA256_DIGEST_SIZE			32
#define SHASH_DESC_ON_STACK(name, tfm)		struct shash_desc name[1]
#define no_sha256(unused)			((void)(unused), shim_lacks("SHA-256"))
#define crypto_alloc_shash(name, type, mask)	ERR_PTR(no_sha256(name))
#define crypto_free_shash(tfm)			no_sha256(tfm)
#define crypto_shash_tfm_digest(tfm, ...)	no_sha256(tfm)
#define crypto_shash_init(state)		no_sha256(state)
#define crypto_shash_update(state, ...)		no_sha256(state)
#define crypto_shash_final(state, digest)	no_sha256(state)
#define bin2hex(text, digest, len)		no_sha256(digest)

#endif
