#include "server/registry/registry.h"

#include "connect/registry/call.h"
#include "server/registry/announcer.h"
#include "server/server.h"

enum { JOBS_MAX = 1024, WAITING_MAX = 4096 };

struct Registry {
  Server *server;
  RegistryTable *table;
  Announcer *announcer; /* NULL unless the server announces itself */
  Pool *worker;
  Link waiting; /* jobs that wait for a change */
  size_t job_count, waiter_count;
  Task expiry;
  bool is_expiring;
};

Registry *registry_new(Server *server, WeirError *error) {
  Registry *registry = MEM_NEW(Registry);
  registry->server = server;
  registry->worker = pool_new("weir-registry", 1, false);
  link_init(&registry->waiting);
  registry->table = registry_table_open(server->state->database, error);
  if (registry->table &&
      (!server->options->announce || (registry->announcer = announcer_new(server, error))))
    return registry;
  registry_stop(registry);
  registry_free(registry);
  return NULL;
}

RegistryTable *registry_table(const Registry *registry) {
  return registry->table;
}

static void finish(RegistryJob *job) {
  if (job->location.length)
    request_add_header(job->held, "Location", buffer_string(&job->location));
  if (job->problem.status)
    request_refuse(job->held, &job->problem);
  else
    request_answer(job->held, job->status, job->out.length ? json_offer.type : NULL, &job->out);
  request_release(job->held);
  --*(job->deadline ? &job->registry->waiter_count : &job->registry->job_count);
  mem_free(job->key);
  mem_free(job->type);
  needs_free(&job->needs);
  buffer_free(&job->out);
  buffer_free(&job->location);
  mem_free(job);
}

static void on_run(Task *task, void *place) {
  RegistryJob *job = CONTAINER_OF(task, RegistryJob, task);
  ((Server *)place)->jobs--;
  if (job->status || job->problem.status)
    finish(job);
  else
    link_append(&job->registry->waiting, &job->link);
}

static void run_job(Task *task, void *place) {
  (void)place;
  RegistryJob *job = CONTAINER_OF(task, RegistryJob, task);
  job->changes = registry_table_changes(job->registry->table);
  job->run(job, job->registry->table);
  mailbox_post(&job->registry->server->mailbox, task, on_run);
}

static void start(RegistryJob *job) {
  job->registry->server->jobs++;
  pool_submit(job->registry->worker, &job->task, run_job);
}

static void on_gone(void *job) {
  ((RegistryJob *)job)->is_abandoned = true;
}

void registry_submit(Request *request, void (*run)(RegistryJob *job, RegistryTable *table),
                     WeirDuration wait) {
  Registry *registry = request->server->registry;
  bool waits = wait && registry->waiter_count < WAITING_MAX;
  if (!waits && registry->job_count >= JOBS_MAX) {
    request_fail(request, HTTP_UNAVAILABLE, "%d requests wait for the registry already", JOBS_MAX);
    return;
  }
  ++*(waits ? &registry->waiter_count : &registry->job_count);
  RegistryJob *job = MEM_NEW(RegistryJob);
  *job = (RegistryJob){.run = run,
                       .request = request,
                       .key = mem_string(request_header(request, OWNER_KEY_HEADER)),
                       .type = mem_string(request_header(request, "Content-Type")),
                       .deadline = waits ? steady_time() + wait : 0,
                       .registry = registry,
                       .held = request};
  link_init(&job->link);
  request_hold(request, &(RequestWatcher){.gone = on_gone, .data = job});
  start(job);
}

static void on_expired(Task *task, void *place) {
  ((Server *)place)->jobs--;
  CONTAINER_OF(task, Registry, expiry)->is_expiring = false;
}

static void expire(Task *task, void *place) {
  (void)place;
  Registry *registry = CONTAINER_OF(task, Registry, expiry);
  registry_table_expire(registry->table);
  mailbox_post(&registry->server->mailbox, task, on_expired);
}

static void give_up(RegistryJob *job) {
  link_remove(&job->link);
  problem_set(&job->problem, HTTP_UNAVAILABLE, "the server is stopping");
  finish(job);
}

void registry_sweep(Registry *registry) {
  Server *server = registry->server;
  if (!registry->is_expiring && !server->is_stopping && registry_table_is_due(registry->table)) {
    registry->is_expiring = true;
    server->jobs++;
    pool_submit(registry->worker, &registry->expiry, expire);
  }
  LINK_EACH (link, &registry->waiting) {
    RegistryJob *job = CONTAINER_OF(link, RegistryJob, link);
    if (job->is_abandoned || server->is_stopping) {
      give_up(job);
    } else if (job->changes != registry_table_changes(registry->table) ||
               job->deadline <= steady_time()) {
      link_remove(link);
      start(job);
    }
  }
  if (registry->announcer)
    announcer_sweep(registry->announcer);
}

void registry_stop(Registry *registry) {
  if (!registry)
    return;
  announcer_stop(registry->announcer);
  pool_free(registry->worker);
}

void registry_free(Registry *registry) {
  if (!registry)
    return;
  LINK_EACH (link, &registry->waiting)
    give_up(CONTAINER_OF(link, RegistryJob, link));
  announcer_free(registry->announcer);
  registry_table_free(registry->table);
  mem_free(registry);
}
