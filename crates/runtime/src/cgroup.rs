//! The limits that control groups put on processor time and memory, as in a container started with
//! `--cpus` and `--memory`.

use crate::environment::number;
use crate::report::{Text, read};

/// The tightest quota of this process's groups and their ancestors, in whole cores.
pub fn cores() -> Option<i64> {
    tightest(&read)
}

/// The same for memory, in bytes.
pub fn memory() -> Option<i64> {
    least_memory(&read)
}

type Reader<'a> = &'a dyn Fn(&[&[u8]]) -> Option<Text>;
/// A limit of the group with this path.
type Limit<'a> = &'a dyn Fn(&[u8]) -> Option<i64>;

fn least_memory(read: Reader) -> Option<i64> {
    let version_2 = |group: &[u8]| number(&read(&[b"/sys/fs/cgroup", group, b"/memory.max"])?);
    let version_1 = |group: &[u8]| {
        number(&read(&[b"/sys/fs/cgroup/memory", group, b"/memory.limit_in_bytes"])?)
    };
    least(read, b"memory", &version_1, &version_2)
}

fn tightest(read: Reader) -> Option<i64> {
    let version_2 = |group: &[u8]| {
        let both = read(&[b"/sys/fs/cgroup", group, b"/cpu.max"])?;
        let mut words = both.split(|&byte| byte == b' ');
        ratio(words.next()?, words.next()?)
    };
    let version_1 = |group: &[u8]| {
        let quota = read(&[b"/sys/fs/cgroup/cpu", group, b"/cpu.cfs_quota_us"])?;
        ratio(&quota, &read(&[b"/sys/fs/cgroup/cpu", group, b"/cpu.cfs_period_us"])?)
    };
    least(read, b"cpu", &version_1, &version_2)
}

fn least(read: Reader, controller: &[u8], version_1: Limit, version_2: Limit) -> Option<i64> {
    let memberships = read(&[b"/proc/self/cgroup"])?;
    let limits = memberships.split(|&byte| byte == b'\n').filter_map(|line| {
        let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
        let (controllers, group) = (fields.next()?, fields.next()?);
        if controllers.is_empty() {
            ancestors(group).filter_map(version_2).min()
        } else if controllers.split(|&byte| byte == b',').any(|name| name == controller) {
            ancestors(group).filter_map(version_1).min()
        } else {
            None
        }
    });
    limits.min()
}

/// `/a/b` gives itself, `/a` and the empty path.
fn ancestors(group: &[u8]) -> impl Iterator<Item = &[u8]> {
    let group = group.strip_suffix(b"/").unwrap_or(group);
    core::iter::successors(Some(group), |path| {
        Some(&path[..path.iter().rposition(|&byte| byte == b'/')?])
    })
}

/// A group without a limit has a quota of `max` or -1.
fn ratio(quota: &[u8], period: &[u8]) -> Option<i64> {
    let (quota, period) = (number(quota)?, number(period)?);
    (quota > 0 && period > 0).then(|| (quota - 1) / period + 1)
}

#[cfg(test)]
mod tests {
    fn cores(files: &[(&str, &str)]) -> Option<i64> {
        given(files, super::tightest)
    }

    fn given(files: &[(&str, &str)], limit: fn(super::Reader) -> Option<i64>) -> Option<i64> {
        limit(&|pieces| {
            let (_, text) = files.iter().find(|(path, _)| path.as_bytes() == pieces.concat())?;
            Some(text.bytes().collect())
        })
    }

    #[test]
    fn an_ancestor_limits_its_descendants() {
        let files = [
            ("/proc/self/cgroup", "0::/a/b\n"),
            ("/sys/fs/cgroup/a/b/cpu.max", "max 100000\n"),
            ("/sys/fs/cgroup/a/cpu.max", "250000 100000\n"),
            ("/sys/fs/cgroup/cpu.max", "800000 100000\n"),
        ];
        assert_eq!(cores(&files), Some(3));
        assert_eq!(cores(&files[..2]), None);
    }

    #[test]
    fn memory_is_limited_in_either_version() {
        let files = [
            ("/proc/self/cgroup", "4:memory:/job/task\n0::/a\n"),
            ("/sys/fs/cgroup/a/memory.max", "max\n"),
            ("/sys/fs/cgroup/memory.max", "9000\n"),
            ("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n"),
        ];
        let limits = [2, 3, 4].map(|count| given(&files[..count], super::least_memory));
        assert_eq!(limits, [None, Some(9000), Some(4096)]);
    }

    #[test]
    fn a_version_1_container_sees_its_group_as_the_root() {
        let files = |quota| {
            [
                ("/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n"),
                ("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota),
                ("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"),
            ]
        };
        assert_eq!(cores(&files("200000\n")), Some(2));
        assert_eq!(cores(&files("-1\n")), None);
    }
}
