"""The debugger from Python: explain a run, branch before its worst move, compare the two, and verify a file.

python examples/08_debug_from_python.py
playhead two_futures.playhead
"""

from playhead.sim import branch, explain, first_difference, open_file, play, verify, write_recording

run = play("stacky/random", "random", seed=3)
findings = explain(run)
for finding in findings[:4]:
    print(f"frame {finding.frame}: {finding.text}")

# With no agent, a branch repeats its parent's actions, and is the same bit for bit.
assert first_difference(run, branch(run, 5)) is None

mistake = next(finding for finding in findings if finding.better_action is not None)
better = branch(run, mistake.frame, "greedy")
print(first_difference(run, better))
print(f"return {run.total_reward:.1f}; with greedy from frame {mistake.frame}, {better.total_reward:.1f}")

write_recording("two_futures.playhead", [run, better], force=True)
with open_file("two_futures.playhead") as recording:
    for stored in recording:
        print(f"{stored.agent}: {verify(stored).text}")
