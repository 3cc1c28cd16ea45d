# Hubbub in parts: Varnish, three pools of web processes, a worker, PostgreSQL and Valkey.
# It listens on 127.0.0.1:8000, where deploy/Caddyfile expects it. See docs/containers.md.
name: hubbub

x-hubbub: &hubbub
  build: {context: .., dockerfile: deploy/Containerfile}
  restart: unless-stopped
  init: true
  stop_grace_period: 2m
  volumes: [data:/var/lib/hubbub]
  depends_on:
    postgres: {condition: service_healthy}
    valkey: {condition: service_started}
  env_file: [{path: hubbub.env, required: false}]
  environment:
    HUBBUB_PUBLIC_URL: ${HUBBUB_PUBLIC_URL:?Set it to the address that people use}
    HUBBUB_DATABASE_URL: postgresql://hubbub:${POSTGRES_PASSWORD:?Set it to letters and digits}@postgres/hubbub
    HUBBUB_VALKEY_URL: valkey://valkey:6379
    HUBBUB_CDN_PURGE_URL: http://172.29.84.10:6081
    # Varnish, and the gateway, which is how a proxy on the host appears.
    HUBBUB_TRUSTED_PROXIES: 172.29.84.10,172.29.84.1

x-web: &web
  <<: *hubbub
  command: [web, --host, 0.0.0.0, --workers, "${WORKERS:-2}"]

# Addresses are fixed because Varnish looks names up only when it starts.
services:
  threads:
    <<: *web
    networks: {default: {ipv4_address: 172.29.84.11}}
  listings:
    <<: *web
    networks: {default: {ipv4_address: 172.29.84.12}}
  writes:
    <<: *web
    networks: {default: {ipv4_address: 172.29.84.13}}
  worker:
    <<: *hubbub
    command: [worker]
    healthcheck: {disable: true}
    networks: {default: {ipv4_address: 172.29.84.14}}

  varnish:
    image: varnish:7
    restart: unless-stopped
    command: [varnishd, -F, -a, ":6081", -f, /etc/varnish/hubbub.vcl, -s, "malloc,256m", -p, shortlived=0, -p, backend_idle_timeout=20]
    ports: ["127.0.0.1:8000:6081"]
    tmpfs: ["/var/lib/varnish/varnishd:exec"]
    configs:
      - {source: vcl, target: /etc/varnish/hubbub.vcl}
      - {source: pools, target: /etc/varnish/hubbub-pools.vcl}
    networks: {default: {ipv4_address: 172.29.84.10}}

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB]
    shm_size: 256m
    environment:
      POSTGRES_USER: hubbub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hubbub]
      interval: 2s
      retries: 60

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    # It holds only what can be rebuilt.
    command: [valkey-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, volatile-lru]

configs:
  vcl:
    file: hubbub.vcl
  pools:
    content: |
      backend threads_1 { .host = "172.29.84.11:8000"; .max_connections = 1000; }
      backend listings_1 { .host = "172.29.84.12:8000"; .max_connections = 1000; }
      backend writes_1 { .host = "172.29.84.13:8000"; .max_connections = 1000; }
      backend media_1 { .host = "172.29.84.12:8000"; .max_connections = 1000; }
      acl purgers { "172.29.84.14"; }
      sub vcl_init {
          new threads = directors.round_robin();
          threads.add_backend(threads_1);
          new listings = directors.round_robin();
          listings.add_backend(listings_1);
          new writes = directors.round_robin();
          writes.add_backend(writes_1);
          new media = directors.round_robin();
          media.add_backend(media_1);
      }

networks:
  default:
    ipam:
      config: [{subnet: 172.29.84.0/24, ip_range: 172.29.84.128/25, gateway: 172.29.84.1}]

volumes:
  data:
  database:
