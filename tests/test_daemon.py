from tests.support.daemon import Daemon


def test_smoke(wloop, github, pull):
    wloop.agent("end()")
    with Daemon(wloop) as daemon:
        daemon.until("sync.synced")
        wloop.run("review", pull.url, "--no-wait", code=0)
        daemon.until("turn.ended")
        wloop.configure({"turns.parallel": "x"})
        daemon.until("daemon.reloaded")
        assert daemon.stop() == 0
        print(daemon.output)
