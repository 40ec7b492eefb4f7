/*
 * What a descriptor names. Every use hashes the whole chain of directory entries, so a rename
 * anywhere above the file changes its identity; the names are copied only for a new identity.
 */
#ifndef TAPLINE_BPF_FILES_BPF_H
#define TAPLINE_BPF_FILES_BPF_H

#include "bpf/ring.bpf.h"

#define MAX_PATH_DEPTH 64 /* directories and mounts; a deeper file stays unnamed */
#define LEVELS_HASHED_INLINE 12
#define LEVELS_COPIED_PER_CALL 4
#define SHORT_NAME_WORDS 4
#define MAX_NAME_SIZE 256

enum walk_state {
    WALK_ON,
    WALK_AT_ROOT,
    WALK_AT_PSEUDO,
    WALK_FAILED,
};

MACHINE_INLINE bool names_files(void)
{
    return settings.has_types && settings.has_file_steps;
}

MACHINE_INLINE void mix_identity(struct path_walk *walk, __u64 word)
{
    walk->identity = scramble(walk->identity ^ word);
}

MACHINE_INLINE int walk_out_of_mount(struct path_walk *walk)
{
    struct mount *mount = NULL;
    __u64 offset = bpf_core_field_offset(mount->mnt);

    mount = (struct mount *)(walk->at.mount - offset);
    struct mount *parent = KERNEL_READ(mount->mnt_parent);
    if (parent == mount)
        return WALK_AT_ROOT;
    walk->at.dentry = (__u64)KERNEL_READ(mount->mnt_mountpoint);
    walk->at.mount = (__u64)parent + offset;
    walk->at.root = (__u64)KERNEL_READ(parent->mnt.mnt_root);
    return WALK_ON;
}

/* Goes up one level, and hashes its name. */
MACHINE_INLINE int walk_up(struct path_walk *walk)
{
    struct dentry *dentry = (struct dentry *)walk->at.dentry;

    if (walk->at.dentry == walk->at.root)
        return walk_out_of_mount(walk);
    mix_identity(walk, walk->at.dentry + KERNEL_READ(dentry->d_name.hash_len));
    walk->at.dentry = (__u64)KERNEL_READ(dentry->d_parent);
    return walk->at.dentry == (__u64)dentry ? WALK_AT_PSEUDO : WALK_ON;
}

/* Gives the name's size with its NUL, or a number below 1. Most names need no helper call. */
MACHINE_INLINE long copy_name(__u64 *to, struct dentry *dentry)
{
    __u64 name = (__u64)KERNEL_READ(dentry->d_name.name);
    __u64 length = settings.word_type ? KERNEL_READ(dentry->d_name.hash_len) >> 32 : MAX_NAME_SIZE;

    OPAQUE(length);
    if (!settings.word_type || length >= SHORT_NAME_WORDS * sizeof *to)
        return machine_read_string(to, MAX_NAME_SIZE, name, true);
    const volatile __u64 *words = kernel_words(name);
#pragma unroll
    for (int i = 0; i < SHORT_NAME_WORDS; i++)
        to[i] = words[i];
    ((char *)to)[length] = '\0';
    return (long)length + 1;
}

/* Fewer levels to a call would cost more at each event, and more would cost more at each load. */
VERIFIED_ONCE int walk_up_copying(__u32 lane_id)
{
    struct writer writer;
    int state = WALK_ON;

    if (!names_files() || !writer_find(&writer, lane_id))
        return WALK_FAILED;
    struct path_walk *walk = &writer.lane->walk;
#pragma nounroll
    for (int i = 0; i < LEVELS_COPIED_PER_CALL && state == WALK_ON; i++) {
        if (walk->at.dentry != walk->at.root) {
            if (walk->cursor + MAX_NAME_SIZE > writer.lane->machine.limit)
                return WALK_FAILED;
            long size =
                copy_name(writer_at(&writer, walk->cursor), (struct dentry *)walk->at.dentry);
            if (size <= 0)
                return WALK_FAILED;
            walk->cursor += (__u32)size;
        }
        state = walk_up(walk);
    }
    return state;
}

VERIFIED_ONCE int walk_up_hashing(__u32 lane_id)
{
    struct writer writer;

    return names_files() && writer_find(&writer, lane_id) ? walk_up(&writer.lane->walk)
                                                          : WALK_FAILED;
}

/* These two walk from the lane's `file` to the root. */

MACHINE_INLINE int hash_path(struct lane *lane)
{
    struct path_walk walk = {.at = lane->file};
    int state = WALK_ON;

#pragma nounroll
    for (int depth = 0; depth < LEVELS_HASHED_INLINE && state == WALK_ON; depth++)
        state = walk_up(&walk);
    lane->walk = walk;
#pragma nounroll
    for (int depth = LEVELS_HASHED_INLINE; depth < MAX_PATH_DEPTH && state == WALK_ON; depth++)
        state = walk_up_hashing(lane->id);
    return state == WALK_ON ? WALK_FAILED : state;
}

MACHINE_INLINE int copy_path(struct lane *lane, __u32 cursor)
{
    int state = WALK_ON;

    lane->walk = (struct path_walk){.at = lane->file, .cursor = cursor};
#pragma nounroll
    for (int depth = 0; depth < MAX_PATH_DEPTH && state == WALK_ON; depth += LEVELS_COPIED_PER_CALL)
        state = walk_up_copying(lane->id);
    return state == WALK_ON ? WALK_FAILED : state;
}

MACHINE_INLINE struct file *file_of_descriptor(__u32 fd)
{
    struct task_struct *task = current_task();
    struct files_struct *files = KERNEL_READ(task->files);
    struct fdtable *table = KERNEL_READ(files->fdt);

    if (fd >= KERNEL_READ(table->max_fds))
        return NULL;
    return (struct file *)read_kernel((__u64)(KERNEL_READ(table->fd) + fd), sizeof(__u64));
}

/*
 * Puts the slot of a descriptor's file in `head`. Gives 1 if the lane has
 * sent that file's name, -1 if file_send_name has to, and 0 if there is no name.
 */
MACHINE_INLINE int file_identify(struct lane *lane, struct file_head *head, __u32 fd)
{
    struct file *file = names_files() ? file_of_descriptor(fd) : NULL;

    if (!file)
        return 0;
    struct dentry *dentry = KERNEL_READ(file->f_path.dentry);
    struct vfsmount *mount = KERNEL_READ(file->f_path.mnt);
    lane->file =
        (struct path_place){(__u64)dentry, (__u64)mount, (__u64)KERNEL_READ(mount->mnt_root)};

    int state = hash_path(lane);
    if (state == WALK_FAILED || (state == WALK_AT_PSEUDO && lane->walk.at.dentry != (__u64)dentry))
        return 0;
    head->pseudo = state == WALK_AT_PSEUDO;
    head->deleted = !KERNEL_READ(dentry->d_hash.pprev) && lane->file.dentry != lane->file.root;
    if (head->pseudo) {
        /* Such entries have no name hash, and their memory is soon used again. */
        struct inode *inode = KERNEL_READ(dentry->d_inode);

        mix_identity(&lane->walk, KERNEL_READ(inode->i_ino));
        mix_identity(&lane->walk, (__u64)KERNEL_READ(file->f_op));
    }
    mix_identity(&lane->walk, head->deleted + 1U);
    head->slot = (__u8)(lane->walk.identity % FILE_SLOTS);
    return lane->files[lane->walk.identity % FILE_SLOTS] == lane->walk.identity ? 1 : -1;
}

/* Completes the struct file_head that file_identify began, and gives the payload's size. */
VERIFIED_ONCE int file_send_name(__u32 lane_id)
{
    struct writer writer;

    if (!names_files() || !writer_find(&writer, lane_id))
        return 0;
    struct lane *lane = writer.lane;
    __u32 start = lane->machine.cursor + sizeof(struct payload_head);
    __u64 identity = lane->walk.identity;
    struct file_head *head = writer_at(&writer, start);
    struct dentry *dentry = (struct dentry *)lane->file.dentry;
    struct inode *inode = KERNEL_READ(dentry->d_inode);

    head->magic = (__u32)BPF_CORE_READ(inode, i_sb, s_magic);
    head->inode = KERNEL_READ(inode->i_ino);
    if (copy_path(lane, start + sizeof *head) == WALK_FAILED)
        return 0;
    mix_identity(&lane->walk, head->deleted + 1U);
    /* After a rename between the two walks, the new name must not stand for the old identity. */
    lane->files[identity % FILE_SLOTS] =
        head->pseudo || lane->walk.identity == identity ? identity : 0;
    return (int)(lane->walk.cursor - start);
}

#endif
