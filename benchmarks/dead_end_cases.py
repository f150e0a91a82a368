"""Dead ends, a reworded retry of each, and proposals that repeat none of them. All are model-labelled.

The guard was tuned on TUNING and MORE_TUNING. HELD_OUT was written afterwards, by the same model, and is only measured.
"""

from typing import NamedTuple


class Cases(NamedTuple):
    attempts: list[list[str]]  # the record's title, the dead end, its scope, and the retry
    unrelated: list[str]


def _cases(attempts: str, unrelated: str) -> Cases:
    return Cases([block.split("\n") for block in attempts.strip().split("\n\n")], unrelated.strip().split("\n"))


TUNING = _cases(
    """
Tried a Bloom filter denylist
A Bloom filter logs out valid users through false positives
token revocation
Track revoked sessions in a probabilistic bloom structure to save memory

Stored JWTs in localStorage
Tokens in localStorage can be stolen by injected scripts
browser client
Keep the login token in the browser's local storage

Raised the connection pool to 500
More Postgres connections made latency worse through lock contention
checkout database
Enlarge the Postgres pool so that requests stop queueing

Cached prices in process memory
Per-worker caches served stale prices after an update
pricing service
Have each worker hold a copy of the price list in RAM

Retried failed payments at once
Immediate retries charged customers twice
payment gateway
When a charge times out, resend it immediately

Ran the test suite in parallel
Parallel tests corrupt the shared fixtures database
continuous integration
Shorten CI by running tests concurrently on four workers

Parsed invoices with regular expressions
Regular expressions break on multi-column invoice layouts
PDF import
Pull the totals out of supplier PDFs with a regex

Put SQLite on the NFS share
File locking over NFS corrupted the SQLite database
report workers
Let all machines open one sqlite file on the network drive

Sharded orders by customer id
Sharding by customer leaves one hot shard for the biggest merchant
orders table
Partition the orders per customer across several databases

Polled the carrier every second
Frequent polling hits the carrier's rate limit
parcel tracking
Ask the carrier API for parcel status in a tight loop

Compressed thumbnails with gzip
Gzip saves nothing on JPEG files and costs CPU
image delivery
Turn on gzip for pictures to cut bandwidth

Used floats for money
Floating point rounding makes ledger totals drift by cents
billing
Represent invoice amounts in the ledger as doubles

Raised the learning rate to 0.01
Training diverges with a learning rate above 0.003
ranking model
A bigger learning rate should make the ranker converge sooner

Moved cron jobs to Lambda
The nightly export exceeds Lambda's fifteen minute timeout
batch jobs
Run the overnight export as a serverless function

Upgraded to React 19
The date picker library crashes under React 19
admin dashboard
Bump react to its latest major in the admin UI

Sent email inside the request
Synchronous SMTP calls block signup for seconds
registration
Deliver the welcome mail directly from the signup handler

Added a trigram index on descriptions
The trigram index doubled write time and was never chosen by the planner
product search
Speed up product lookups with pg_trgm indexing

Pinned sessions to one node
Sticky sessions drop users on every deploy
load balancer
Enable session affinity on the balancer

Mocked the clock globally
Freezing time for the whole process hangs the async event loop
unit tests
Freeze the clock in conftest for every test

Used UUIDv4 primary keys
Random UUID keys fragment the index and slow inserts
events table
Identify each event row by a random GUID
""",
    """
Add a dark theme to the admin dashboard
Rotate signing keys every month
Write a runbook for database failover
Translate the checkout page into German
Upgrade the linter and fix its new warnings
Show delivery estimates on the product page
Move the documentation to a static site generator
Require two reviewers for changes to billing code
Archive orders older than seven years to cold storage
Add a health endpoint for the load balancer
Let users export their data as CSV
Measure test coverage in continuous integration
Replace the logo in the welcome email
Use feature flags for the new onboarding flow
Log slow queries to a separate file
Offer Apple Pay as a payment method
Limit uploaded images to ten megabytes
Hold a weekly triage of customer bug reports
Label a fresh evaluation set for the ranking model
Cache compiled dependencies between builds
""",
)

MORE_TUNING = _cases(
    """
Streamed telemetry over WebSockets
Corporate proxies close idle WebSocket connections
sensor dashboard
Push live readings to the dashboard through a websocket

Rewrote the tokenizer in Cython
Cython gave no speedup because the time goes to allocation
text pipeline
Compile the tokeniser's hot loop with cython

Quantised the detector to 4 bits
Four-bit quantisation loses small objects entirely
edge camera
Shrink the detection network by quantizing its weights to int4

Mounted node_modules into Docker
Bind mounts make installs ten times slower on macOS
development containers
Share the host's node_modules folder with the container

Used Redis locks for scheduling
Redis locks expire during long pauses and two schedulers run together
job scheduler
Elect one scheduler by holding a lease key in Redis

Soft-deleted accounts with a flag
Soft deletion breaks the unique constraint on email addresses
accounts
Mark closed accounts as deleted rather than removing their rows

Scraped the supplier portal with a headless browser
The portal blocks headless Chrome with a captcha
stock levels
Automate Chrome to read inventory from the supplier's website

Stored timestamps in local time
Local timestamps are ambiguous when daylight saving ends
shift planner
Save shift start times in the site's own time zone

Vendored OpenSSL
A bundled OpenSSL clashes with the system certificate store
Linux packages
Ship our own statically linked copy of openssl

Generated the API client from the spec
The OpenAPI generator emits broken code for union types
TypeScript SDK
Autogenerate the SDK from our OpenAPI document

Doubled the Kafka partitions
Adding partitions reorders messages for the same device
ingest topic
Scale consumers by repartitioning the Kafka topic

Oversampled the fraud class with SMOTE
Synthetic oversampling inflated validation scores and failed on real traffic
fraud classifier
Balance the classes by synthesising extra fraudulent examples

Rendered the map as SVG
SVG freezes the browser beyond five thousand markers
fleet map
Draw every vehicle marker as an svg element

Ran migrations at application start
Replicas race each other when they migrate on boot
deployment
Apply pending schema migrations when each replica boots

Put videos in Git LFS
LFS bandwidth quota ran out within a week
training footage
Version the raw video clips with git large file storage

Increased the JVM heap to 64 GB
A huge heap causes garbage collection pauses of a minute
search cluster
Give the Java search nodes far more heap

Debounced autosave by ten seconds
Long debouncing loses edits when the tab closes
note editor
Wait longer after typing before the editor saves automatically

Used spot instances for the database
Spot instances were reclaimed in the middle of writes
analytics warehouse
Cut the warehouse bill by moving it to preemptible machines

Guessed encodings with chardet
Charset detection misreads short Polish files
CSV upload
Detect the character encoding of uploaded spreadsheets automatically

Verified phones by SMS
Text messages never arrive on several Indian carriers
two-factor login
Send a one-time code by text as the second factor
""",
    """
Add keyboard shortcuts to the note editor
Publish release notes with every deployment
Let drivers report a flat tyre from the app
Sign the Linux packages with the company key
Paginate the accounts list
Alert when a sensor's battery is low
Document the error codes of the TypeScript SDK
Print the weekly rota from the shift planner
Encrypt backups before they leave the building
Drop support for Python 3.8
Add synonyms for colour names to search
Run a security audit before the launch
Give analysts read-only access to the warehouse
Blur faces in stored camera frames
Show a progress bar during upload
Split the settings module into smaller files
Review false alarms with the fraud team each month
Negotiate shorter lead times with the supplier
Lock an account after ten wrong passwords
Use structured logging in all services
""",
)

HELD_OUT = _cases(
    """
Tried GraphQL subscriptions for chat
Subscriptions exhaust the gateway's file descriptors at 8,000 clients
support chat
Deliver new chat lines by subscribing through GraphQL

Minified the bundle with Closure Compiler
Advanced mode renames properties that the plugins rely on
storefront build
Shrink our JavaScript using Google's Closure in advanced optimisation mode

Denormalised review counts onto products
The copied counters drift under concurrent reviews
catalogue
Keep a review counter column on each product so that we skip the join

Used offset pagination for the audit log
Deep offsets take over thirty seconds
audit trail
Page through audit entries with LIMIT and OFFSET

Fine-tuned on machine-translated data
Translated examples taught the model stilted phrasing
French assistant
Get more French training examples by translating the English ones

Let the phone sync in the background
iOS kills background sync after thirty seconds
field app
Upload pending inspections from a background task on iPhones

Kept uploads on the container's disk
Files on ephemeral disks vanish at each restart
attachments
Write attachments to the local filesystem of the container

Hashed passwords with a bcrypt cost of 16
That bcrypt cost makes each login take four seconds
identity service
Harden password hashing by turning up the bcrypt work factor

Built one monorepo pipeline
Rebuilding everything on each push takes ninety minutes
delivery
Have a single pipeline rebuild all packages whenever someone pushes

Read the serial port from a Python thread
The reader thread drops bytes while the interpreter lock is held
bench instrument
Poll the instrument's serial line on a separate thread

Enabled HTTP/2 server push
Pushed assets were already cached and wasted bandwidth
marketing site
Have the server push stylesheets ahead of the page over HTTP/2

Deduplicated contacts by fuzzy name
Fuzzy matching merged different people with similar names
address book
Combine contacts whose names are nearly the same

Used triggers for the change history
Database triggers made bulk imports twenty times slower
case records
Capture the history of edits with an after-update trigger

Autoscaled on CPU
CPU stays low while the queue backs up, so no workers are added
transcoding fleet
Scale the transcoders out when processor utilisation is high

Embedded fonts as base64
Inlined fonts block the first paint
landing page
Inline the web font in the stylesheet as a data URI

Ran end-to-end tests against the live sandbox
The bank's sandbox is down so often that the suite is flaky
transfers
Point the integration suite at the real bank sandbox rather than a stub

Pruned half the attention heads
Pruning cost six points of accuracy and no latency was gained
intent model
Speed up inference by cutting out the least useful attention heads

Shared one Terraform state
A single state file serialises every team's applies
infrastructure
Manage all environments from the same terraform state

Located indoor assets by GPS
GPS has no fix under the metal roof
warehouse tracking
Find the forklifts inside the warehouse using satellite positioning

Held a transaction open during the export
Long transactions stop vacuum and bloat the tables
reporting replica
Wrap the whole export in one transaction for a consistent snapshot
""",
    """
Let support agents attach canned replies in chat
Add size filters to the catalogue
Keep the audit trail for ten years
Give the French assistant a glossary of legal terms
Make buttons larger in the field app
Scan attachments for viruses
Support passkeys in the identity service
Tag each release with its build date
Calibrate the bench instrument every quarter
Add a cookie banner to the marketing site
Import birthdays into the address book
Print case records as PDF
Burn subtitles into transcoded video
Run an experiment on the landing page headline
Show the fee before a transfer is confirmed
Add a refund intent to the taxonomy
Label cloud resources with their owning team
Order new scanners for the warehouse
Email the monthly report to the finance team
Write an onboarding guide for contractors
""",
)
