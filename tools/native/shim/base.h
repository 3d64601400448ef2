/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's dialect of C: its configuration, types, annotations, arithmetic and atomics. */
#ifndef SHIM_BASE_H
#define SHIM_BASE_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/types.h>

/* As Debian builds Linux 6.12. */
#define KERNEL_VERSION(a, b, c)	(((a) << 16) + ((b) << 8) + (c))
#define LINUX_VERSION_CODE	KERNEL_VERSION(6, 12, 0)
#define CONFIG_DCACHE_WORD_ACCESS 1
#define CONFIG_DEBUG_LIST 1
#define CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS 1
#define CONFIG_LIST_HARDENED 1
#define CONFIG_MEMCG 1

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;
typedef int pid_t;

struct list_head {
	struct list_head *next, *prev;
};

struct hlist_head {
	struct hlist_node *first;
};

struct hlist_node {
	struct hlist_node *next, **pprev;
};

#define U16_MAX		((u16)~0U)
#define U32_MAX		(~0U)
#define U64_MAX		(~0ULL)
#define BITS_PER_LONG	__WORDSIZE
#define ERESTARTSYS	512

#define __user
#define __force
#define __init
#define __read_mostly
#define __exit
#define __ro_after_init
#define __acquires(lock)
#define __acquire(lock)
#define __release(lock)
#define __releases(lock)
#define __must_hold(lock)
#define ____cacheline_aligned	__aligned(64)
#define prefetch(address)	__builtin_prefetch(address)
#define div_u64(a, b)		((u64)(a) / (b))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define data_race(x)		(x)
#define __same_type(a, b)	__builtin_types_compatible_p(typeof(a), typeof(b))
#define __is_constexpr(x)	(sizeof(int) == sizeof(*(8 ? (void *)((long)(x) * 0L) : (int *)8)))
#define is_signed_type(type)	((type)-1 < (type)1)
#define statically_true(x)	(__builtin_constant_p(x) && (x))
#define __UNIQUE_ID(prefix)	__PASTE(prefix, __COUNTER__)
#define __PASTE(a, b)		__CONCAT(a, b)
/* The module's own build makes these checks. */
#define compiletime_assert(condition, message)	((void)0)
#define lockdep_assert_held(lock)		((void)(lock))

#define EXPORT_SYMBOL(name)
#define MODULE_PARM_DESC(name, text)
#define MODULE_SOFTDEP(text)
#define module_param(name, type, mode)
#define __module_get(module)	((void)0)
#define module_put(module)	((void)0)

/* A tracepoint that is off is a no-op instruction. */
#define TP_PROTO(...) __VA_ARGS__
#define DECLARE_EVENT_CLASS(...)
#define DEFINE_EVENT(class, name, parameters, ...)	static inline void trace_##name(parameters) {}
#define TRACE_EVENT(name, parameters, ...)		static inline void trace_##name(parameters) {}

/* Where the kernel would warn and go on, the run fails. */
#define CHECK_DATA_CORRUPTION(condition, ...) \
	(unlikely(condition) ? (errx(1, __VA_ARGS__), true) : false)
#define WARN_ON_ONCE(condition) \
	({ CHECK_DATA_CORRUPTION(condition, "warning at %s:%d", __FILE__, __LINE__); })
/* For what the engine has to be linked with, but no case may reach. */
#define shim_lacks(what) ({ errx(1, "the shim has no " what); 0; })

#define ARRAY_SIZE(array)		(sizeof(array) / sizeof((array)[0]))
#define struct_size(p, member, count)	(sizeof(*(p)) + (count) * sizeof((p)->member[0]))
#define BIT(n)				(1UL << (n))
#define ALIGN(x, to)			__ALIGN_KERNEL(x, to)
#define IS_ALIGNED(x, to)		(!((x) & ((to) - 1)))
#define round_down(x, to)		((x) & ~((typeof(x))(to) - 1))
#define __ffs(x)			((unsigned long)__builtin_ctzl(x))
#define fls64(x)			((x) ? 64 - __builtin_clzll(x) : 0)
#define fls(x)				fls64((u32)(x))
#define fls_long(x)			fls64(x)
#define cpu_to_le64(x)			htole64(x)
#define le64_to_cpu(x)			le64toh(x)
#define le32_to_cpu(x)			le32toh(x)
#define le64_to_cpup(p)			le64toh(*(const u64 *)(p))
#define le32_to_cpup(p)			le32toh(*(const u32 *)(p))
#define le16_to_cpup(p)			le16toh(*(const u16 *)(p))
#define get_unaligned_le64(p)		le64_to_cpup(p)
#define get_unaligned_le32(p)		le32_to_cpup(p)
#define get_unaligned_le16(p)		le16_to_cpup(p)
/* The engine keeps the word after a label readable. */
#define load_unaligned_zeropad(p)	(*(const unsigned long *)(p))
#define bytemask_from_count(count)	(~(~0UL << (count) * 8))

static inline u64 rol64(u64 word, unsigned int shift)
{
	return word << (shift & 63) | word >> (-shift & 63);
}

/* There is one thread, but each of these is the locked instruction that it is in the kernel. */
typedef struct { int counter; } atomic_t, refcount_t;
typedef struct { long counter; } atomic_long_t;

#define READ_ONCE(x)			(*(const volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value)		((void)(*(volatile typeof(x) *)&(x) = (value)))
#define smp_load_acquire(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define smp_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)
#define smp_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)
#define rcu_assign_pointer(p, value)	smp_store_release(&(p), value)
#define xchg(p, value)			__atomic_exchange_n(p, value, __ATOMIC_SEQ_CST)
#define cmpxchg(p, old, value)		__sync_val_compare_and_swap(p, old, value)
#define atomic_read(v)			READ_ONCE((v)->counter)
#define atomic_add_return(n, v)		__atomic_add_fetch(&(v)->counter, n, __ATOMIC_SEQ_CST)
#define atomic_inc_return(v)		atomic_add_return(1, v)
#define atomic_dec(v)			atomic_add_return(-1, v)
#define atomic_long_read(v)		atomic_read(v)
#define atomic_long_add(n, v)		atomic_add_return(n, v)
#define atomic_long_sub(n, v)		atomic_add_return(-(n), v)
#define atomic_long_try_cmpxchg(v, old, value) \
	__atomic_compare_exchange_n(&(v)->counter, old, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)
#define REFCOUNT_INIT(n)		{ n }
#define refcount_set(r, n)		WRITE_ONCE((r)->counter, n)
#define refcount_inc(r)			atomic_inc_return(r)
#define refcount_dec_and_test(r)	(!atomic_dec(r))
#define refcount_dec_not_one(r)		(atomic_read(r) != 1 && atomic_dec(r))

struct kref {
	refcount_t count;
};

#define kref_init(kref)		refcount_set(&(kref)->count, 1)
#define kref_get(kref)		refcount_inc(&(kref)->count)
#define kref_put(kref, release)	(refcount_dec_and_test(&(kref)->count) ? (release)(kref) : (void)0)

#include <linux/compiler_attributes.h>
#include <linux/kconfig.h>
#include <linux/err.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#endif
